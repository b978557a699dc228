"""Splits Python into pieces that a page can colour. The pieces are raw text."""

from collections.abc import Iterator
from typing import NamedTuple

from pygments.lexers.python import PythonLexer
from pygments.token import Token

STYLES = {
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal.String: "string",
    Token.Literal.Number: "number",
    Token.Comment: "comment",
}
_LEXER = PythonLexer()


class Piece(NamedTuple):
    text: str
    style: str
    """A class of page.css, or "" for plain text."""


def split_python(source: str, start: int = 0, end: int | None = None) -> list[Piece]:
    """Return the pieces of `source[start:end]`, each coloured as it is within the whole."""
    pieces: list[Piece] = []
    for position, text, style in _lex(source):
        text = text[max(0, start - position) : None if end is None else max(0, end - position)]
        if pieces and pieces[-1].style == style:
            pieces[-1] = Piece(pieces[-1].text + text, style)
        elif text:
            pieces.append(Piece(text, style))
    return pieces


def _lex(source: str) -> Iterator[tuple[int, str, str]]:
    position = 0
    for _, token, text in _LEXER.get_tokens_unprocessed(source):
        yield position, text, next((STYLES[kind] for kind in STYLES if token in kind), "")
        position += len(text)
