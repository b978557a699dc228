"""Recognises an edited docstring in a result, as in a schema that pydantic or FastAPI writes."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from patchgate.tasks.analysis.syntax import Definition, parse_file
from patchgate.tasks.analysis.witness.values import Encoded, items_of, kind_of, pairs_of
from patchgate.tasks.context.gate_context import GateContext, Side

TRIPLE_QUOTED = re.compile(r"(\"\"\"|''')(.*?)\1", re.DOTALL)
BETWEEN_WORDS = r"(?:\s|\\n)+"
"""The text may be JSON, in which a line's end is spelled out."""
MIN_WORDS = 3
"""A shorter docstring could be a result by chance."""


class EditedDocstrings:
    def __init__(self, context: GateContext) -> None:
        self._context = context

    def explain(self, was: Encoded, now: Encoded) -> bool:
        """Tell whether two different values are the same once those docstrings are taken out."""
        if was == now or not self._pattern:
            return False
        return _take_out(was, self._pattern) == _take_out(now, self._pattern)

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        sides, edited = (self._context.base, self._context.candidate), set()
        for path in filter(self._context.base.layout.is_source, self._context.patch.changes):
            old, new = (TRIPLE_QUOTED.findall(side.tree.escaped_text(path)) for side in sides)
            if old != new and all(path in side.tree for side in sides):
                before, after = (set(self._list_excerpts(side, path)) for side in sides)
                edited |= before ^ after
        longest_first = sorted(edited, key=lambda words: (-len(words), words))
        choices = [BETWEEN_WORDS.join(map(re.escape, words)) for words in longest_first]
        return re.compile("|".join(choices)) if choices else None

    def _list_excerpts(self, side: Side, path: str) -> Iterator[tuple[str, ...]]:
        """Yield the words of each docstring, and those of its first paragraph and first line."""
        for node in ast.walk(parse_file(self._context, side, path)):
            if isinstance(node, ast.Module | Definition) and (text := ast.get_docstring(node)):
                for excerpt in (text, text.partition("\n\n")[0], text.partition("\n")[0]):
                    if len(words := tuple(excerpt.split())) >= MIN_WORDS:
                        yield words


def _take_out(value: Encoded, docstrings: re.Pattern[str]) -> object:
    """A key whose value is only a docstring goes too, since the other side may have had none."""
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError):
            if value.startswith(("'", '"')):
                return [docstrings.sub("", ast.literal_eval(value))]
        return value
    if kind_of(value) == "mapping":
        pairs = ((key, item, _take_out(item, docstrings)) for key, item in pairs_of(value))
        return value[1], [(key, rest) for key, item, rest in pairs if rest != [""] or item == "''"]
    if kind_of(value) == "sequence":
        return value[1], [_take_out(item, docstrings) for item in items_of(value)]
    return value
