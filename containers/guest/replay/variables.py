"""Finds which of the project's variables a log shows, and which of them are secrets.

A witness's script may carry this file.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import os
import re
from collections.abc import Collection, Iterator
from types import CodeType, FrameType
from typing import Any

# Shorter text turns up in a log by chance.
MIN_SECRET_LENGTH = 6
MIN_VALUE_LENGTH = 4
EDGE_LENGTH = 3
MAX_VALUE_LENGTH = 4000
MAX_VARIABLE_DEPTH = 4
MAX_VARIABLES = 300
SECRET_NAME = re.compile(
    r"(^|_)(pass(word|wd|phrase|code)?|pwd?|secret|token|credentials?|auth(orization)?|bearer|jwt"
    r"|cookie|otp|pin|cvv|ssn|session_?id|(credit_?)?card_?number"
    r"|(api|access|secret|private|signing|encryption|master|session|auth|license|ssh|hmac)_?key)$"
    r"|(password|secret|(api|access|auth)token)$"
)
HARMLESS_NAME = re.compile(
    r"(^|_)(page|next|prev|last|current|continuation|cancel|sync|start|end|stop|pad|eos|bos|unk"
    r"|sep|mask)_token$|(^|_)(masked|redacted|hashed|hidden|safe)_"
)
PARSER_NAME = re.compile(r"tokens|tokeni[sz]|(^|[_.])(lex|pars)(e|er|ing)?($|[_.])", re.IGNORECASE)
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
QUERY_PAIR = re.compile(r"[?&;]([\w-]+)=([^&;#\s]+)")
MASK = re.compile(
    r"[*•●#]{3,}|\b[xX]{3,}|[xX]{4,}"
    r"|[\[<]\s*(?i:redacted|hidden|masked|filtered|secret)\s*[\]>]"
    r"|\b(?:REDACTED|MASKED)\b"
)


@functools.lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower().strip("_0123456789")
    return name != "PWD" and bool(SECRET_NAME.search(words)) and not HARMLESS_NAME.search(words)


class Variables:
    """The text that the project's running functions held at the moments when they logged."""

    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages
        self._held: set[tuple[str, str]] = set()
        self._inputs: set[tuple[str, str]] = set()
        self._code: set[CodeType] = set()
        self._is_parsing = False

    def read(self, frames: list[FrameType]) -> None:
        """`frames` are the project's own, innermost first."""
        # The three innermost frames did the logging, and the outermost has the call's inputs.
        for frame in frames[:3] + frames[3:][-1:]:
            code, values = frame.f_code, frame.f_locals
            self._code.add(code)
            self._is_parsing |= _is_parser(code, str(frame.f_globals.get("__name__")))
            given = _parameters(code) if frame is frames[-1] else ()
            for name, value in list(values.items()):
                (self._inputs if name in given else self._held).update(self._texts(name, value))
            for name in code.co_names:
                self._inputs.update(self._texts(name, frame.f_globals.get(name)))

    def secrets_in(self, log: str) -> list[tuple[str, str]]:
        """Return the name and value of each secret in the log that has no innocent source."""
        environment = ((name, os.environ[name]) for name in os.environ if is_secret_name(name))
        shown = {
            (name, secret)
            for variable in (*self._inputs, *self._held, *environment)
            for name, secret in self._secrets_of(*variable)
            if len(secret) >= MIN_SECRET_LENGTH and _is_in(secret, log) and not MASK.search(secret)
        }
        if not shown:
            return []
        # A search often gives a password the same text as a user's name, or as one of the
        # code's own strings. Logging those shows no secret.
        public = [self._public_part(*variable) for variable in self._inputs]
        innocent = "\n".join([*public, *map(_spelled_in, self._code)]).casefold()
        return sorted(
            (name, secret)
            for name, secret in shown
            if not all(word in innocent for word in re.findall(r"[^\W_]+", secret.casefold()))
        )

    def values_in(self, log: str) -> list[tuple[str, str, list[str]]]:
        """Return each shown value with its name, and those of its edges that are unique."""
        shown = [
            (name, text)
            for name, text in sorted(self._inputs | self._held)
            if len(text) >= MIN_VALUE_LENGTH
            and text in log
            and not any(text in _spelled_in(code) for code in self._code)
        ]
        return [(name, text, self._unique_edges(name, text)) for name, text in shown[:20]]

    def _unique_edges(self, name: str, text: str) -> list[str]:
        """Return "start" and "end" where no other variable holds that edge of the text.

        A mask that leaves `4444` readable could stand for any value that holds those digits.
        """
        # A local variable may be only a part of the value, or a line that holds it.
        unrelated = [
            (other_name, other)
            for other_name, other in self._held
            if not (other in text or text in other or MASK.search(other))
        ]
        variables = (*self._inputs, *unrelated)
        others = "\n".join(
            other for other_name, other in variables if other_name != name
        ).casefold()
        spelled = "\n".join(map(_spelled_in, self._code)).casefold()
        text = text.casefold()
        if text[:MIN_VALUE_LENGTH] in spelled:
            return []  # The log may only seem to show it, as its own words and a readable end.
        edges = {"start": text[:EDGE_LENGTH], "end": text[-EDGE_LENGTH:]}
        return [side for side, edge in edges.items() if edge not in others]

    def _is_secret(self, name: str) -> bool:
        return is_secret_name(name) and not (self._is_parsing and name.strip("_") == "token")

    def _secrets_of(self, name: str, text: str) -> Iterator[tuple[str, str]]:
        if self._is_secret(name):
            yield name, text
            if text.lower().startswith(("bearer ", "basic ", "token ")):
                yield name, text.partition(" ")[2]
        if "://" in text or "?" in text:
            for password in URL_PASSWORD.findall(text):
                yield f"the password in {name}", password
            for key, value in QUERY_PAIR.findall(text):
                if is_secret_name(key):
                    yield f"the {key} in {name}", value

    def _public_part(self, name: str, text: str) -> str:
        for _, secret in list(self._secrets_of(name, text)):
            text = text.replace(secret, "", 1)
        return text

    def _texts(self, name: str, value: Any) -> Iterator[tuple[str, str]]:
        found = itertools.islice(self._walk(name, value, MAX_VARIABLE_DEPTH), MAX_VARIABLES)
        return (pair for pair in found if 0 < len(pair[1]) <= MAX_VALUE_LENGTH)

    def _walk(self, name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
        """Yield each text under its nearest name, without running the project's code."""
        kind = type(value)
        if issubclass(kind, str):
            yield name, str.__str__(value)
        elif kind is bytes:
            yield name, value.decode("utf-8", "replace")
        elif kind is int:
            yield name, str(value) if value.bit_length() < 80 else ""
        else:
            yield name, ""  # So that MAX_VARIABLES also bounds a walk that finds no text.
            for inner_name, part in self._parts(name, value) if depth else ():
                yield from self._walk(inner_name, part, depth - 1)

    def _parts(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        kind = type(value)
        if issubclass(kind, dict):
            for key, item in list(itertools.islice(dict.items(value), MAX_VARIABLES)):
                if type(key) is str:
                    yield "key", key
                yield (key if type(key) is str else name), item
        elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
            yield from zip(getattr(kind, "_fields", ()), value)
        elif kind in (tuple, list) and len(value) == 2 and type(value[0]) is str:
            # A header and its value, or a user's name and password.
            yield "key", value[0]
            yield (value[0] if is_secret_name(value[0]) else name), value[1]
        elif kind in (tuple, list, set, frozenset):
            yield from ((name, item) for item in list(itertools.islice(value, MAX_VARIABLES)))
        elif str(kind.__module__).partition(".")[0] in (*self._packages, "types", "argparse"):
            yield from _stored_attributes(value)


def _stored_attributes(value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)
    for owner in kind.__mro__[:-1]:
        for name, member in vars(owner).items():
            if inspect.ismemberdescriptor(member) and not name.startswith("__"):
                try:
                    yield name, member.__get__(value)
                except AttributeError:
                    continue
    if kind.__dictoffset__:
        yield from list(object.__getattribute__(value, "__dict__").items())


def _is_in(text: str, log: str) -> bool:
    return text in log or repr(text)[1:-1] in log


def _parameters(code: CodeType) -> tuple[str, ...]:
    starred = [
        flag for flag in (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS) if code.co_flags & flag
    ]
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + len(starred)]


@functools.lru_cache(maxsize=1024)
def _is_parser(code: CodeType, module: str) -> bool:
    """In a parser, a `token` is a piece of the text and not a secret."""
    return any(map(PARSER_NAME.search, (module, code.co_name, *code.co_varnames)))


@functools.lru_cache(maxsize=1024)
def _spelled_in(code: CodeType) -> str:
    constants = [str(constant) for constant in code.co_consts if not inspect.iscode(constant)]
    return "\n".join([code.co_name, *code.co_names, *code.co_varnames, *constants])
