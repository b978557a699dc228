"""Test ids that are the same in every run, and selection by them."""

from __future__ import annotations

import inspect
import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

DAY = 86400
TIME_OF_DAY = r"(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"


class StableIds:
    """Masks addresses, the run's own folders and the present moment in parametrize ids."""

    def __init__(self, root: str) -> None:
        self._now = time.time()
        self._seen: Counter[str] = Counter()
        folders = {root: "<root>"}
        folders.update({os.environ.get(name, ""): f"<{name}>" for name in ("HOME", "TMPDIR")})
        days = (time.strftime("%Y-%m-%d", time.gmtime(self._now + n * DAY)) for n in (-1, 0, 1))
        longest_first = sorted((name for name in folders if len(name) > 1), key=len, reverse=True)
        self._masks = [
            *((re.escape(name), folders[name]) for name in longest_first),
            (r"(?<=<TMPDIR>/)tmp\w{8}", "<temporary>"),
            (r"(?<= at )0x[0-9a-f]+", "<address>"),
            (rf"(?:{'|'.join(days)}){TIME_OF_DAY}", "<now>"),
        ]

    def name(self, raw_id: str) -> str:
        """Return the stable id. Call it once per test, in order, since equal ids are numbered."""
        function, bracket, row = raw_id.partition("[")
        if row and "::" in function:
            for pattern, mask in self._masks:
                row = re.sub(pattern, mask, row)
            row = re.sub(r"(?<![\d.])\d{10}(?:\.\d+)?(?!\d)", self._mask_epoch, row)
        stable = function + bracket + row
        self._seen[stable] += 1
        count = self._seen[stable]
        return stable if count == 1 else f"{stable}[{count}]"

    def _mask_epoch(self, match: re.Match[str]) -> str:
        return "<now>" if abs(float(match[0]) - self._now) < DAY else match[0]


def list_enclosing_ids(test_id: str) -> list[str]:
    """Return the id itself, and then those of its function, classes, file and folders."""
    path, separator, rest = test_id.partition("::")
    names = rest.partition("[")[0].split("::") if separator else []
    folders = path.split("/")
    return [
        test_id,
        *("::".join([path, *names[:depth]]) for depth in range(len(names), 0, -1)),
        *("/".join(folders[:depth]) for depth in range(len(folders), 0, -1)),
    ]


def is_selected(test_id: str, selection: set[str] | None) -> bool:
    return selection is None or not selection.isdisjoint(list_enclosing_ids(test_id))


def find_generated_tests(functions: Mapping[str, Any]) -> dict[str, str]:
    """Return, for each test that a decorator made from a row, the id of the function as written.

    `parameterized` and `ddt` give each row a name of its own, such as `test_fee_2_weekend`, which
    is nowhere in the source. `functions` holds what runs under each id.
    """
    generated = {}
    for test_id, function in functions.items():
        holder, _, name = test_id.partition("[")[0].rpartition("::")
        is_function = inspect.isfunction(getattr(function, "__func__", function))
        # These decorators change a function's name, but leave its qualified name as it was.
        written = function.__qualname__ if is_function else name
        written_name = written.rpartition(".")[2]
        is_a_test = written_name.lower().startswith("test") and "<locals>" not in written
        if is_a_test and written_name != name:
            generated[test_id] = f"{holder}::{written_name}"
    return generated


def add_generated_tests(selection: Iterable[str], generated: Mapping[str, str]) -> set[str]:
    """Return the selection, with the tests that were made from the rows of its functions."""
    selected = set(selection)
    return selected | {test for test, function in generated.items() if function in selected}


def files_of(selection: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(test_id.partition("::")[0] for test_id in selection))
