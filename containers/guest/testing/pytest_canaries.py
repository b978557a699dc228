"""Places canaries among pytest's items."""

from __future__ import annotations

import unittest
from pathlib import Path
from typing import Any

import pytest

from . import canary


def plant(items: list[pytest.Item], root: Path, seed: float) -> dict[pytest.Item, pytest.Item]:
    """Add canaries, and return the real test beside each.

    There is one for each conftest.py, since its hooks see only the tests below it, and for each
    style of test: pytest's and unittest's.
    """
    planted = {
        _make_canary_beside(neighbour, seed): neighbour
        for neighbour in _choose_neighbours(items, root)
    }
    for canary_item, neighbour in planted.items():
        _insert(items, canary_item, neighbour)
    return planted


def replant(items: list[pytest.Item], planted: dict[pytest.Item, pytest.Item]) -> None:
    """Put back the canaries that -k, -m or a hook deselected, if their file still has tests."""
    files = set(map(_file_of, items))
    for canary_item, neighbour in planted.items():
        if canary_item not in items and _file_of(neighbour) in files:
            _insert(items, canary_item, neighbour)


def _insert(items: list[pytest.Item], canary_item: pytest.Item, neighbour: pytest.Item) -> None:
    """Insert it after the last test of the file, so that no fixture is set up an extra time."""
    same_file = [index for index, item in enumerate(items) if _file_of(item) == _file_of(neighbour)]
    items.insert(same_file[-1] + 1 if same_file else len(items), canary_item)


def _file_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[0]


def _choose_neighbours(items: list[pytest.Item], root: Path) -> list[pytest.Item]:
    scopes = {file: _find_conftest_folder(root, Path(file)) for file in set(map(_file_of, items))}
    groups: dict[tuple[Path, bool], list[pytest.Item]] = {}
    for item in items:
        groups.setdefault((scopes[_file_of(item)], bool(_test_case_of(item))), []).append(item)
    return [next(filter(_is_plain, group), group[0]) for group in groups.values()]


def _find_conftest_folder(root: Path, file: Path) -> Path:
    return next((up for up in file.parents if (root / up / "conftest.py").exists()), Path())


def _is_plain(item: pytest.Item) -> bool:
    excused = any(mark.name in ("skip", "skipif", "xfail") for mark in item.iter_markers())
    return isinstance(item, pytest.Function) and not excused


def _test_case_of(item: pytest.Item) -> type | None:
    holder = getattr(item, "cls", None)
    return holder if holder and issubclass(holder, unittest.TestCase) else None


def _make_canary_beside(neighbour: pytest.Item, seed: float) -> pytest.Item:
    # A plugin such as pytest-describe nests modules of its own making inside the file's.
    holders = neighbour.listchain() if isinstance(neighbour, pytest.Function) else []
    module = next((one for one in holders if isinstance(one, pytest.Module)), None)
    if module is None:
        name = canary.choose_name("test_examples", (), seed)
        test = canary.make_function(name, _file_of(neighbour), "examples")
        return pytest.Function.from_parent(neighbour.session, name=name, callobj=test)
    namespace = module.obj
    name = canary.choose_name(neighbour.name.partition("[")[0], vars(namespace), seed)
    test = canary.make_function(name, namespace.__file__, namespace.__name__)
    case = _test_case_of(neighbour)
    try:
        if not case:
            return _collect(module, name, test)
        holder = canary.choose_name(case.__name__, vars(namespace), seed)
        return _collect(
            module, holder, canary.make_test_case(holder, name, namespace.__file__, case)
        )
    except (Exception, pytest.fail.Exception, pytest.skip.Exception):
        # The project's parametrization may know only the project's own tests.
        return pytest.Function.from_parent(module, name=name, callobj=test)


def _collect(module: pytest.Module, name: str, test: object) -> pytest.Item:
    setattr(module.obj, name, test)
    try:
        made: Any = module.ihook.pytest_pycollect_makeitem(collector=module, name=name, obj=test)
        nodes = made.collect() if isinstance(made, pytest.Collector) else made
        return next(node for node in nodes if isinstance(node, pytest.Item))
    finally:
        delattr(module.obj, name)
