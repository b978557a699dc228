"""Escapes text from a patch or a test, so that it stays mere text wherever it is shown."""

import re
import shlex
import unicodedata

# Controls, invisible formatting such as bidi overrides, surrogates, and line separators.
UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
MAY_BE_MARKUP = re.compile(r"[][<>*`~&@\\|$]|://|www\.|\b_|_\b|^\s*(\d+[.)]|[-+#=])")


def escape_line(text: str) -> str:
    """Return one line in which every character is visible and none commands the terminal."""
    if text.isprintable():
        return text
    return "".join(_escape_character(c) if _is_unsafe(c) else c for c in text)


def escape_block(text: str) -> str:
    """Escape what could command the terminal, but keep the lines and their indentation."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join(escape_line(line.expandtabs(4)) for line in lines)


def escape_for_approval(text: str) -> str:
    """Escape text that a person must approve: tabs stay, and a carriage return is shown."""
    return "".join(
        part if part in "\t\n" else escape_line(part) for part in re.split("([\t\n])", text)
    )


def clip(text: str, width: int) -> str:
    """Return the text as one escaped line of at most `width` characters."""
    text = escape_line(text[: width + 1])
    return text if len(text) <= width else f"{text[: width - 3]}..."


def escape_cell(text: str) -> str:
    """Return text that is safe and readable whether or not it is rendered as Markdown."""
    if not MAY_BE_MARKUP.search(text := escape_line(text)):
        return text
    ticks = make_fence(text, 1)
    return f"{ticks} {text} {ticks}"


def make_fence(text: str, fewest: int) -> str:
    """Return a Markdown fence that nothing in the text can close."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def format_command(*words: str) -> str:
    """Return a line to paste into a shell, which then passes on exactly these words."""
    return " ".join(_quote_for_bash(w) if escape_line(w) != w else shlex.quote(w) for w in words)


def format_count(number: int, noun: str) -> str:
    """Return a count with its noun, such as "1 file" or "2 files"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _is_unsafe(character: str) -> bool:
    return unicodedata.category(character) in UNSAFE_CATEGORIES


def _escape_character(character: str) -> str:
    return character.encode("unicode_escape").decode()


def _quote_for_bash(word: str) -> str:
    data = word.encode("utf-8", "surrogateescape")
    safe = (chr(b) if 32 <= b < 127 and b not in b"\\'!" else f"\\x{b:02x}" for b in data)
    return f"$'{''.join(safe)}'"


def count_common_start(one: str, other: str) -> int:
    """Return how many characters the two texts have in common at the start."""
    unequal = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))
