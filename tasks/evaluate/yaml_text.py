"""Parses YAML that a person typed, and refuses what YAML would misread without complaint."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from patchgate.core.user_files.mistakes import describe_character, is_unusual_space

# Where YAML takes an ordinary space for syntax: around a value, after a colon or a list's dash,
# and before a comment. Any other kind of space there becomes part of the text.
SYNTAX_POSITIONS = re.compile(r"(?=^(.)|(.)$|^-(.)|:(.)|(.)#)")


def parse_yaml(text: str) -> Any:
    """Raises ValueError, which names the line."""
    try:
        for node in _walk_nodes(YAML(typ="safe", pure=True).compose(text), set()):
            if isinstance(node, MappingNode):
                _refuse_repeated_keys(node)
            elif isinstance(node, ScalarNode) and not node.style:
                _refuse_unusual_spaces(node.value, node.start_mark.line)
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        if mark is None:
            raise ValueError(str(error)) from None
        # The parser notices such a space only on a later line, and complains of something else.
        for index, line in enumerate(text.split("\n")[: mark.line + 1]):
            _refuse_unusual_spaces(line.strip(" "), index)
        raise ValueError(f"{getattr(error, 'problem', '')} at line {mark.line + 1}") from None


def _walk_nodes(node: Node | None, seen: set[int]) -> Iterator[Node]:
    """Yield each node once, however many aliases lead to it."""
    if node is None or id(node) in seen:
        return
    seen.add(id(node))
    yield node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield from _walk_nodes(key, seen)
            yield from _walk_nodes(value, seen)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _walk_nodes(item, seen)


def _refuse_repeated_keys(mapping: MappingNode) -> None:
    """The library's own check skips every mapping that has a `<<` merge."""
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, ScalarNode):
            if key.value in seen:
                raise ValueError(f"duplicate key `{key.value}` at line {key.start_mark.line + 1}")
            seen.add(key.value)


def _refuse_unusual_spaces(unquoted: str, line_index: int) -> None:
    for match in SYNTAX_POSITIONS.finditer(unquoted):
        for character in filter(is_unusual_space, match.groups("")):
            raise ValueError(
                f"line {line_index + 1} has {describe_character(character)}; type an ordinary "
                "space there, or put the text in quotes"
            )
