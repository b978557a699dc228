"""Undoes what editors, shells and mail did to a patch file as a whole."""

import email
import re

import webencodings

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff.sections import Repairs
from patchgate.core.patch.limits import (
    MAX_MAIL_PARTS,
    MAX_PATCH_BYTES,
    MAX_PATCH_LINES,
    MEGABYTE,
    patch_too_large_error,
)

COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}m")
COLOURED_HEADER = re.compile(rb"^\x1b\[[0-9;]{0,20}m(diff |--- )", re.MULTILINE)
HEADER = re.compile(rb"^(diff --git |--- .*\n\+\+\+ ).*", re.MULTILINE)
INDENTED_HEADER = re.compile(rb"^([ \t>]{1,16})(diff --git |--- .*\n\1\+\+\+ )", re.MULTILINE)
MAIL_SEPARATOR = rb"From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d:\d\d "
MAIL_START = re.compile(MAIL_SEPARATOR + rb"|([\w-]+:.*\n([ \t].*\n)*+){0,200}?(From|Subject): ")
BEFORE_MAIL = re.compile(b"^(?=" + MAIL_SEPARATOR + b")", re.MULTILINE)
ENCODED_MAIL = re.compile(
    rb"^Content-(Transfer-Encoding: *(base64|quoted-printable)|Type: *multipart/)",
    re.MULTILINE | re.IGNORECASE,
)


def unwrap(data: bytes, repairs: Repairs) -> list[bytes]:
    """Return the patch's lines, each with its line end. Only the last may lack one."""
    if len(data) > MAX_PATCH_BYTES:
        raise patch_too_large_error(f"file is over {MAX_PATCH_BYTES // MEGABYTE} MB")
    data = _remove_byte_order_mark(data, repairs)
    if b"\n" not in data and b"\r" in data:
        repairs.add("read CR line ends as LF")
        data = data.replace(b"\r", b"\n")
    _check_line_count(data)
    data = decode_mail(data)
    if COLOURED_HEADER.search(data):
        repairs.add("removed terminal colours")
        data = COLOUR.sub(b"", data)
    if not HEADER.search(data) and (indented := INDENTED_HEADER.search(data)):
        repairs.add("removed the diff's indentation")
        data = b"".join(dedent(line, indented[1]) for line in split_lines(data))
    # Look at a header: a healthy patch for a CRLF file has CRLF in its hunks too.
    if (header := HEADER.search(data)) and header[0].endswith(b"\r"):
        repairs.add("read the patch file's CRLF line ends as LF")
        data = data.replace(b"\r\n", b"\n")
    if header is None and b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise _unreadable_patch_error(
            f"holds no unified diff, and line {line} has a NUL, as UTF-16 does"
        )
    return split_lines(data)


def decode_mail(data: bytes) -> bytes:
    """Undo base64, quoted-printable and attachments. Return any other patch as it is."""
    if not (MAIL_START.match(data) and ENCODED_MAIL.search(data)):
        return data
    data = b"".join(map(_decode_message, BEFORE_MAIL.split(data)))
    _check_line_count(data)
    return data


def split_commits(data: bytes) -> list[bytes]:
    """Split a mailed series into its commits. Return any other patch whole."""
    if not MAIL_START.match(data):
        return [data]
    return [mail for mail in BEFORE_MAIL.split(data) if HEADER.search(mail)] or [data]


def split_lines(data: bytes) -> list[bytes]:
    """Split at LF alone, as git does."""
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def dedent(line: bytes, indent: bytes) -> bytes:
    return b"\n" if line.rstrip() == indent.rstrip() else line.removeprefix(indent)


def _check_line_count(data: bytes) -> None:
    if data.count(b"\n") > MAX_PATCH_LINES:
        raise patch_too_large_error(f"file has more than {MAX_PATCH_LINES:,} lines")


def _remove_byte_order_mark(data: bytes, repairs: Repairs) -> bytes:
    """PowerShell saves a patch as UTF-16. Any other patch keeps its bytes, text or not."""
    try:
        text, encoding = webencodings.decode(data, "utf-8", errors="surrogateescape")
    except UnicodeDecodeError:
        raise _unreadable_patch_error("starts as UTF-16 does, but is damaged") from None
    unmarked = text.encode("utf-8", "surrogateescape")
    if encoding.name != "utf-8":
        repairs.add("converted the patch file from UTF-16")
    elif unmarked != data:
        repairs.add("removed a byte order mark")
    return unmarked


def _unreadable_patch_error(cause: str) -> UsageError:
    return UsageError(
        "not-a-patch",
        f"The patch file {cause}.",
        "Let git write the file, with `git diff --output=FILE`, or save it as UTF-8.",
    )


def _decode_message(mail: bytes) -> bytes:
    if not ENCODED_MAIL.search(mail):
        return mail
    # The mail parser's cost grows with the depth of nested parts.
    if len(re.findall(rb"(?im)^Content-Type: *(multipart|message)/", mail)) > MAX_MAIL_PARTS:
        raise patch_too_large_error(f"is a mail with more than {MAX_MAIL_PARTS} nested parts")
    parts = email.message_from_bytes(mail).walk()
    # A mail's HTML part repeats its text.
    bodies = [p.get_payload(decode=True) for p in parts if p.get_content_type() != "text/html"]
    texts = [body.removesuffix(b"\n") + b"\n" for body in bodies if isinstance(body, bytes)]
    return b"From mail Mon Sep 17 00:00:00 2001\n" + b"".join(texts)
