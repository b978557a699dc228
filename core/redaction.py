"""Keeps an operator's credentials out of everything that is stored or shown.

Pass text from outside, such as a command's output or a server's error, through `redact` before
cutting it short: half of a credential is no longer recognised. Evidence is never redacted. It comes
from a sandbox that holds no credentials, and a witness must stay runnable.
"""

import base64
import json
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from patchgate.core.credentials import MASK, URL_PASSWORD, find_credentials, mask_credentials
from patchgate.core.patch.tree import Changes, Tree

MIN_SECRET_LENGTH = 8
"""Any log or patch may hold a shorter value by chance."""
MIN_PASSWORD_LENGTH = 3
"""A short password is still hidden where it stands as a word of its own."""
SWITCHES = {"true", "false", "yes", "off", "none", "null"}
PIECE_LENGTH = 16
LINE_WRAP = r"(?:\s|\x1b\[[\d;]*m|[|│┃])*"
"""What a terminal library puts inside a word that it wraps or colours."""
WORD_START = r"(?:(?<![^\W_])|(?<=%[0-9A-F]{2})|(?<=\\[nt])|(?<=\dm))"
"""A word also starts after an escape: %3A, a quoted newline, or a colour."""
PASSWORD_VARIABLE = re.compile(r"(PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD)(_\d+)?$", re.IGNORECASE)
KEY_VARIABLE = re.compile(
    r"(KEY|TOKEN|SECRET|SECRET_KEY_BASE|_PAT|_AUTH|AUTH_STRING|WEBHOOK(_URL)?)(_\d+)?$",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """Hide the credentials in this process's variables, and whatever has the shape of one."""
    text = _read_environment_secrets().hide_values(text)
    # A password that the text gives away in a URL may be repeated beside it.
    quoted = Secrets({})
    for match in find_credentials(text):
        if match.re is URL_PASSWORD:
            quoted.add_match(match, MASK)
    return quoted.hide_values(mask_credentials(text))


def find_credential_in_command(command: str) -> str | None:
    """Describe the credential that a command line holds, without repeating it."""
    if name := _read_environment_secrets().named_in(command):
        return f"the value of {name}"
    for match in find_credentials(command):
        # A short value after `--api-key=` or `--max-token=` is a dummy or a number.
        if match.re is URL_PASSWORD or len(match["secret"]) >= MIN_SECRET_LENGTH:
            return "a password or token"
    return None


def find_secret_variables() -> dict[str, str]:
    """Return the variables whose names say that the whole value is secret."""
    return {
        name: value
        for name, value in os.environ.items()
        if KEY_VARIABLE.search(name) or PASSWORD_VARIABLE.search(name)
    }


def strip_credentials(url: str) -> str:
    return re.sub("(?<=://)[^/]*@", "", url)


class Secrets:
    """The values of some variables, and the credentials inside them, in all their spellings."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._labels: dict[str, str] = {}
        self._short_labels: dict[str, str] = {}
        for name, value in variables.items():
            self._add(value, f"[{name}]", is_password=bool(PASSWORD_VARIABLE.search(name)))
            for match in find_credentials(value):
                self.add_match(match, f"[{name}]")

    def add_match(self, match: re.Match[str], label: str) -> None:
        """Add a credential that was found inside a longer value, as written and as decoded."""
        secret, user = match["secret"], match.groupdict().get("user")
        if user is not None:
            basic_auth = base64.b64encode(_encode(unquote(f"{user}:{secret}"))).decode()
            self._add(basic_auth, label, is_password=False)
        # In postgres:postgres@db, to hide the word everywhere would only give the password away.
        if secret != user:
            unescaped = re.sub(r"\\(.)", r"\1", secret)
            for form in (secret, unquote(secret), unquote_plus(secret), unescaped):
                self._add(form, label, is_password=True)

    def hide(self, text: str) -> str:
        """Hide these values, and all that `redact` hides."""
        return redact(self.hide_values(text))

    def hide_values(self, text: str) -> str:
        """Hide these values alone, for text such as a patch, whose made-up passwords must stay."""
        # Longest first, since one value may hold another.
        for spelling in sorted(self._labels, key=len, reverse=True):
            label = self._labels[spelling]
            text = re.sub(LINE_WRAP.join(map(re.escape, spelling)), label, text)
            for piece in _list_pieces(spelling):
                text = text.replace(piece, label)
        for word, label in self._short_labels.items():
            text = re.sub(rf"{WORD_START}{re.escape(word)}(?![^\W_])", label, text)
        return text

    def named_in(self, text: str) -> str | None:
        """Return the name of a variable whose secret the text holds."""
        labels = (label for spelling, label in self._labels.items() if spelling in text)
        return next((label.strip("[]") for label in labels), None)

    def added_by(self, changes: Changes, base: Tree) -> str | None:
        """Return the name of a variable whose secret the changes hold, and the base does not."""
        for spelling, label in self._labels.items():
            data = _encode(spelling)
            added = (spelling in path or data in f.data for path, f in changes.items() if f)
            if any(added) and not any(spelling in p or data in f.data for p, f in base.items()):
                return label.strip("[]")
        return None

    def _add(self, value: str, label: str, is_password: bool) -> None:
        for line in map(str.strip, (value, *value.splitlines())):
            if len(line) >= MIN_SECRET_LENGTH:
                # What follows the value would change the last group of four.
                encoded = base64.b64encode(_encode(line)[: len(_encode(line)) // 3 * 3]).decode()
                self._labels |= dict.fromkeys([*_list_spellings(line), encoded], label)
            elif is_password and len(line) >= MIN_PASSWORD_LENGTH and line.lower() not in SWITCHES:
                self._short_labels |= dict.fromkeys(_list_spellings(line), label)


def _read_environment_secrets() -> Secrets:
    secrets = Secrets(find_secret_variables())
    for name, value in os.environ.items():
        for match in find_credentials(value):
            secrets.add_match(match, f"[{name}]")
    return secrets


def _list_spellings(value: str) -> list[str]:
    """Return the value as it is, and as JSON, Python and a URL would quote it."""
    data = _encode(value)
    in_code = [json.dumps(value)[1:-1], repr(value)[1:-1], repr(data)[2:-1]]
    return [value, *in_code, quote(data, safe=""), quote(data), quote_plus(data)]


def _list_pieces(spelling: str) -> Iterator[str]:
    """Yield the parts of a long key that may be left when a table or a message cuts it short."""
    if len(spelling) >= 2 * PIECE_LENGTH and "://" not in spelling:
        for start in range(len(spelling) - PIECE_LENGTH + 1):
            yield spelling[start : start + PIECE_LENGTH]


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
