"""Quotes a patch's text for Markdown that is posted where people and bots act on what they read.

Backslashes would stop markup, but not a mention or a reference. Code spans stop them all.
"""

import re
from collections.abc import Iterable
from textwrap import indent

from patchgate.core.text import clip, escape_block, make_fence

TOKEN = re.compile(r"`(?P<quoted>[^`]+)`(?P<stop>[,.;:]?)(?= |$)|[^ ]+")
WORD = re.compile(r"(?!.*\b[a-fA-F]{7,}\b)\(?[A-Za-z]+(['-][A-Za-z]+)*\)?[,.;:]?")
"""A plain word. One that could be the start of a commit's id does not count."""
NUMBER = re.compile(r"\(?(\d{1,6}|\d{1,3}(,\d{3})+)\)?[,.;:]?")
LIST_MARKER = re.compile(r"\d+[.)]")
STRETCH = re.compile(r"o([wnc]{0,2}o)*n*c?|.")
"""This is matched against a string that has one letter from `_classify_token` for each token.

Odd tokens with at most two others between them form one piece of code, as in `a == 48`, together
with the numbers and the closing word that follow. Any other token is a stretch by itself.
"""
# "Fixes #12" and the like. Once a description has become a commit's message, a forge acts on
# these even inside code.
CLOSING_KEYWORD = re.compile(
    r"\b((?:clos|resolv|fix|implement)(?:e|es|ed|s|ing)?[:\s]*?(?:issues?\s*?)?)([:\s])"
    r"(?=[\w./-]{0,200}#\d|https?://|\[issue:|gh-\d|(?-i:[A-Z][A-Z\d_]+)-\d)",
    re.IGNORECASE,
)


def quote_code(text: str, width: int) -> str:
    """Return the text as a code span that nothing in it can close."""
    text = _escape_closing_keywords(clip(text, width))
    if not text.strip():
        return f"`{text!r}`"
    ticks = make_fence(text, 1)
    space = " " if {text[0], text[-1]} & {"`", " "} else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def quote_prose(text: str, width: int) -> str:
    """Return a sentence in which all but plain words and small numbers is quoted as code."""
    text = clip(" ".join(text.split("\n")), width).strip(" ")
    tokens = list(TOKEN.finditer(text))
    pieces = []
    for stretch in STRETCH.finditer("".join(map(_classify_token, tokens))):
        first, last = tokens[stretch.start()], tokens[stretch.end() - 1]
        piece = text[first.start() : last.end()]
        if first["quoted"]:
            piece = quote_code(first["quoted"], width) + first["stop"]
        pieces.append(quote_code(piece, width) if stretch[0].startswith("o") else piece)
    return " ".join(pieces)


def escape_pipes(text: str) -> str:
    """Escape the pipes for a table. Renderers disagree on what a backslash does inside code."""
    return text.replace("|", r"\x7c")


def quote_block(text: str, language: str = "text") -> str:
    """Return a code block. It is indented, as GitLab takes a leading slash for a command."""
    text = _escape_closing_keywords(indent(escape_block(text.rstrip("\n")), "  "))
    ticks = make_fence(text, 3)
    return f"  {ticks}{language}\n{text}\n  {ticks}"


def take_fitting(budget: int, pieces: Iterable[str]) -> list[str]:
    """Return the first pieces that fit in `budget` bytes, counting a blank line after each."""
    kept = []
    for piece in pieces:
        budget -= len(piece.encode()) + 2
        if budget < 0:
            break
        kept.append(piece)
    return kept


def _classify_token(token: re.Match[str]) -> str:
    """Return q (quoted), w (a word), c (a word that closes a bracket), n (a number) or o (odd)."""
    if token["quoted"]:
        return "q"
    if WORD.fullmatch(token[0]):
        return "c" if ")" in token[0] else "w"
    starts_a_list = token.start() == 0 and LIST_MARKER.match(token[0])
    return "n" if NUMBER.fullmatch(token[0]) and not starts_a_list else "o"


def _escape_closing_keywords(text: str) -> str:
    """Escape the character after the keyword. In a Python string that means the same."""
    return CLOSING_KEYWORD.sub(lambda match: f"{match[1]}\\x{ord(match[2]):02x}", text)
