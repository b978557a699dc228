"""The one place where a file's bytes become text. No encoding is ever guessed."""

from importlib.util import decode_source

import webencodings

SAVE_AS_UTF8 = "Save the file as UTF-8."


class NotText(ValueError):
    """The bytes cannot be read as text. The message names the line."""


def decode(data: bytes) -> str:
    """Return the text with LF line ends: UTF-8, or what a byte order mark says it is."""
    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise _undecodable(error) from None
    return _without_nul(_with_lf_line_ends(text))


def decode_python(data: bytes) -> str:
    """Return Python source as Python reads it: UTF-8, or what its coding line says it is."""
    try:
        return _without_nul(decode_source(data))
    except UnicodeDecodeError as error:
        raise _undecodable(error) from None
    except (SyntaxError, LookupError):
        # Python looks for the coding line in the first two lines, and does not say which failed.
        raise NotText("line 1 or 2 is not UTF-8, or names an unknown encoding") from None


def decode_escaped(data: bytes) -> str:
    """Return any file's content for searching, comparing or showing, never for parsing.

    A byte that is not text appears as an escape such as `\\xe9`, so files that differ in such a
    byte still differ.
    """
    text, _ = webencodings.decode(data, "utf-8", errors="backslashreplace")
    return text


def _undecodable(error: UnicodeDecodeError) -> NotText:
    before = error.object[: error.start].decode(error.encoding, "replace")
    line = _with_lf_line_ends(before).count("\n") + 1
    return NotText(f"line {line} is not {error.encoding.upper()}")


def _without_nul(text: str) -> str:
    """UTF-16 without a byte order mark is valid UTF-8, with a NUL beside each letter."""
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise NotText(f"line {line} is not UTF-8 text: it holds a NUL byte, as UTF-16 does")
    return text


def _with_lf_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
