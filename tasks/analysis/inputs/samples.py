"""Finds the values that the project's tests and docs give to a keyword, whatever they call.

The tests of a changed function leave most of its options alone. But `style="on blue"` in the test
of another class, or in the manual, shows what a valid `style` looks like.
"""

import ast
import re
import warnings
from collections.abc import Callable
from functools import cached_property

from patchgate.tasks.analysis.inputs.catalog import Parameter
from patchgate.tasks.analysis.inputs.recipes import Node
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.variations import make_recipe

MAX_SAMPLES = 6
MAX_SPELLINGS = 60
TEXT = rb"""b?"[^"\n]{0,80}"|b?'[^'\n]{0,80}'"""
NUMBER = rb"-?\d[\d.]{0,12}"
FLAT_COLLECTION = rb"[(\[{][^()\[\]{}\n]{0,120}[)\]}]"
KEYWORD = re.compile(rb"\b(\w+)=(%s|%s|%s)(?=[,)\r\n])" % (TEXT, NUMBER, FLAT_COLLECTION))


class Samples:
    """`read_documents` returns the texts to search. It is called only once a sample is needed."""

    def __init__(self, read_documents: Callable[[], list[bytes]] = list) -> None:
        self._read_documents = read_documents

    def list_for(self, option: Parameter) -> list[Node]:
        """Return a few values that fit the option's annotation, or else its default."""
        spellings = sample_evenly([*self._spellings.get(option.name.encode(), ())], MAX_SPELLINGS)
        values = (node for node in map(_parse, spellings) if node and node != option.default)
        return sample_evenly([node for node in values if _fits(node, option)], MAX_SAMPLES)

    @cached_property
    def _spellings(self) -> dict[bytes, dict[bytes, None]]:
        found: dict[bytes, dict[bytes, None]] = {}
        for document in self._read_documents():
            for name, value in KEYWORD.findall(document):
                found.setdefault(name, {})[value] = None
        return found


def _parse(spelling: bytes) -> Node | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(spelling.decode())
    except (ValueError, SyntaxError, TypeError):
        return None
    return None if "Ellipsis" in repr(value) else make_recipe(value)


def _fits(value: Node, option: Parameter) -> bool:
    if option.type.is_informative:
        return option.type.accepts(value)
    return option.default is not None and option.default.shape in (value.shape, "NoneType")
