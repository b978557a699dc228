"""A patch's text inside Markdown that is posted where people, and bots, act on what they read.

Backslashes would stop markup, but not a mention or a reference. Code stops them all.
"""

import re
from collections.abc import Iterable
from textwrap import indent

from patchgate.core.text import backticks, block, clipped

TOKEN = re.compile(r"`(?P<quoted>[^`]+)`(?P<stop>[,.;:]?)(?= |$)|[^ ]+")
WORD = re.compile(r"(?!.*\b[a-fA-F]{7,}\b)\(?[A-Za-z]+(['-][A-Za-z]+)*\)?[,.;:]?")
"""Not one that could be the start of a commit's id."""
NUMBER = re.compile(r"\(?(\d{1,6}|\d{1,3}(,\d{3})+)\)?[,.;:]?")
LIST_MARKER = re.compile(r"\d+[.)]")
STRETCH = re.compile(r"o([wnc]{0,2}o)*n*c?|.")
"""Over the tokens' kinds: odd ones close together are one piece of code, as in `a == 48`."""
# Matched in the raw text, code included, once a description has become a commit's message.
CLOSING = re.compile(
    r"\b((?:clos|resolv|fix|implement)(?:e|es|ed|s|ing)?[:\s]*?(?:issues?\s*?)?)([:\s])"
    r"(?=[\w./-]{0,200}#\d|https?://|\[issue:|gh-\d|(?-i:[A-Z][A-Z\d_]+)-\d)",
    re.IGNORECASE,
)


def code(text: str, width: int) -> str:
    text = _closing_nothing(clipped(text, width))
    if not text.strip():
        return f"`{text!r}`"
    ticks = backticks(text, 1)
    space = " " if {text[0], text[-1]} & {"`", " "} else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def prose(text: str, width: int) -> str:
    """Plain words and small numbers stay prose, and all else is code."""
    text = clipped(" ".join(text.split("\n")), width).strip(" ")
    tokens = list(TOKEN.finditer(text))
    pieces = []
    for stretch in STRETCH.finditer("".join(map(_kind, tokens))):
        first, last = tokens[stretch.start()], tokens[stretch.end() - 1]
        said = text[first.start() : last.end()]
        if first["quoted"]:
            said = code(first["quoted"], width) + first["stop"]
        pieces.append(code(said, width) if stretch[0].startswith("o") else said)
    return " ".join(pieces)


def in_cell(text: str) -> str:
    """Renderers disagree on what escapes a pipe inside code."""
    return text.replace("|", r"\x7c")


def fenced(text: str, language: str = "text") -> str:
    """Indented, because GitLab takes a line that starts with a slash for a command."""
    text = _closing_nothing(indent(block(text.rstrip("\n")), "  "))
    ticks = backticks(text, 3)
    return f"  {ticks}{language}\n{text}\n  {ticks}"


def within(budget: int, pieces: Iterable[str]) -> list[str]:
    """The first pieces that fit in so many bytes, with a blank line after each."""
    kept = []
    for piece in pieces:
        budget -= len(piece.encode()) + 2
        if budget < 0:
            break
        kept.append(piece)
    return kept


def _kind(token: re.Match[str]) -> str:
    """Quoted, word, closing word, number or odd, by its first letter."""
    if token["quoted"]:
        return "q"
    if WORD.fullmatch(token[0]):
        return "c" if ")" in token[0] else "w"
    starts_a_list = token.start() == 0 and LIST_MARKER.match(token[0])
    return "n" if NUMBER.fullmatch(token[0]) and not starts_a_list else "o"


def _closing_nothing(text: str) -> str:
    """In a Python string the escape means the same, so a witness stays exact."""
    return CLOSING.sub(lambda match: f"{match[1]}\\x{ord(match[2]):02x}", text)
