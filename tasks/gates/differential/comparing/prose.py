"""Recognises edited prose in a result: a docstring in a pydantic schema, or a command's help."""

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
DESCRIBED_OPTION = re.compile(r"^ +--?[A-Za-z]\S*(?: \S+)*  +[A-Za-z]+ [a-z]", re.MULTILINE)
USAGE = re.compile(r"(^['\"]|\\n)usage: \S+ \[-h\]")
"""argparse writes this from the options, for help and for a refusal alike."""
MIN_OPTIONS = 3
GIVES_HELP = re.compile(r"_*((get|print|show|format)_)?help(_text)?")
MIN_WORDS = 3
"""A shorter docstring could be a result by chance."""


class EditedProse:
    def __init__(self, context: GateContext) -> None:
        self._context = context

    def explains(self, was: Encoded, now: Encoded) -> bool:
        """Tell whether two different values are the same once that prose is taken out."""
        if was != now and all(isinstance(one, str) and USAGE.search(one) for one in (was, now)):
            return True
        if was == now or "''" in (was, now) or not self._pattern:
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
        choices = [BETWEEN_WORDS.join(map(_write_pattern, words)) for words in longest_first]
        return re.compile("|".join(choices)) if choices else None

    def _list_excerpts(self, side: Side, path: str) -> Iterator[tuple[str, ...]]:
        """Yield the words of each help text and docstring, and of a docstring's usual summaries."""
        for node in ast.walk(parse_file(self._context, side, path)):
            if isinstance(node, ast.Module | Definition) and (text := ast.get_docstring(node)):
                for excerpt in (text, text.partition("\n\n")[0], text.partition("\n")[0]):
                    if len(words := tuple(excerpt.split())) >= MIN_WORDS:
                        yield words
            elif isinstance(node, ast.Constant) and _is_help(str(node.value)):
                yield tuple(str(node.value).split())
            if isinstance(node, ast.FunctionDef) and GIVES_HELP.fullmatch(node.name):
                texts = (one.value for one in ast.walk(node) if isinstance(one, ast.Constant))
                excerpts = (tuple(str(text).split()) for text in texts)
                yield from (words for words in excerpts if len(words) >= MIN_WORDS)


def _is_help(text: str) -> bool:
    return len(DESCRIBED_OPTION.findall(text)) >= MIN_OPTIONS


def _write_pattern(word: str) -> str:
    """JSON puts a backslash before a quotation mark."""
    return re.escape(word).replace('"', r'\\?"')


def _take_out(value: Encoded, prose: re.Pattern[str]) -> object:
    """A key whose value is only a docstring goes too, since the other side may have had none."""
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError):
            if value.startswith(("'", '"')):
                return [prose.sub("", ast.literal_eval(value))]
        return value
    if kind_of(value) == "mapping":
        pairs = ((key, item, _take_out(item, prose)) for key, item in pairs_of(value))
        return value[1], [(key, rest) for key, item, rest in pairs if rest != [""] or item == "''"]
    if kind_of(value) == "sequence":
        return value[1], [_take_out(item, prose) for item in items_of(value)]
    return value
