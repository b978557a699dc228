"""Lists what an application exchanges with the outside while one test runs.

The host's `varied/exchanges.py` compares these lists. A witness's script may carry this file.
"""

from __future__ import annotations

import functools
import itertools
import shlex
import sys
from collections.abc import Callable, Collection
from typing import Any

from ..hooks import ImportHooks, wrap
from ..replay.callers import calling_frames, package_of
from .command_runs import CommandRuns
from .databases import Databases
from .http import HttpClients, Request
from .masking import Masks
from .reads import watch_reads

MAX_EXCHANGES = 100
MAX_HINTS_PER_KIND = 40
HINT_KINDS = ("query", "form", "header", "environment", "file", "option")
# The classes in which a view looks up the parts of a request, by module.
PARAMETER_CLASSES = {
    "django.http.request": ("QueryDict", "HttpHeaders"),
    "werkzeug.datastructures": ("ImmutableMultiDict", "EnvironHeaders"),
    "starlette.datastructures": ("ImmutableMultiDict", "Headers"),
}
LOOKUPS = ("__getitem__", "__contains__", "get", "getlist")
FRAMES_TO_THE_READER = 3


class Boundary:
    """It cannot be removed once made. `packages` are the project's top-level names."""

    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages
        self._exchanges: list[tuple[str, str, Callable[[], dict[str, Any]]]] = []
        self._hints: dict[str, dict[str, None]] = {kind: {} for kind in HINT_KINDS}
        hooks = ImportHooks()
        self._http = HttpClients(hooks, self._note_request)
        self._commands = CommandRuns(hooks, packages, self._note_command)
        self._databases = Databases(hooks, packages)
        for module, classes in PARAMETER_CLASSES.items():
            hooks.add(module, functools.partial(self._hook_lookups, *classes))
        watch_reads(packages, lambda kind, name, _: self._note_hint(kind, name))

    def start(self) -> None:
        """Forget the last test."""
        self._exchanges = []
        self._hints = {kind: {} for kind in HINT_KINDS}
        self._commands.options.clear()
        self._databases.forget()

    def note_databases(self) -> None:
        """Call it after the test's body, and before its fixtures roll anything back."""
        tables = {f"table {name}": rows for name, rows in self._databases.read().items()}
        outbox = getattr(sys.modules.get("django.core.mail"), "outbox", None)
        if outbox is not None:
            tables["sent mail"] = [
                {"to": mail.recipients(), "subject": mail.subject, "body": mail.body}
                for mail in outbox
            ]
        for label, rows in tables.items():
            self._exchanges.append(("table", label, functools.partial(dict, rows=rows)))

    def take(self) -> list[dict[str, Any]]:
        """Return the exchanges since `start`, in order, as JSON. The tables come last."""
        masks = Masks()
        ordered = sorted(self._exchanges, key=lambda exchange: exchange[0] == "table")
        return [
            {"kind": kind, "label": masks.apply(label), "outcome": masks.apply(describe())}
            for kind, label, describe in ordered
        ]

    @property
    def hints(self) -> dict[str, list[str]]:
        """The names that the application asked for, whether or not the test gave them."""
        hints = {**self._hints, "option": dict.fromkeys(self._commands.options)}
        return {kind: list(names) for kind, names in hints.items()}

    def _note_request(self, request: Request) -> None:
        if len(self._exchanges) < MAX_EXCHANGES:
            self._exchanges.append(("http", request.label, request.describe))

    def _note_command(self, words: list[str], outcome: dict[str, Any]) -> None:
        if len(self._exchanges) < MAX_EXCHANGES:
            self._exchanges.append(("command", f"$ {shlex.join(words)}", outcome.copy))

    def _note_hint(self, kind: str, name: Any) -> None:
        if isinstance(name, str) and len(self._hints[kind]) < MAX_HINTS_PER_KIND:
            self._hints[kind][name] = None

    def _hook_lookups(self, parameters: str, headers: str, module: Any) -> None:
        for lookup in LOOKUPS:
            wrap(getattr(module, parameters, None), lookup, self._look_up_parameter)
            wrap(getattr(module, headers, None), lookup, self._look_up_header)

    def _look_up_parameter(self, look_up: Any, holder: Any, *given: Any, **options: Any) -> Any:
        """One class holds both a query and a form, so the request's method has to decide."""
        request = self._http.current
        if request and given and given[0] != "csrfmiddlewaretoken":
            self._note_hint("query", given[0])
            if request.method not in ("GET", "HEAD"):
                self._note_hint("form", given[0])
        return look_up(holder, *given, **options)

    def _look_up_header(self, look_up: Any, holder: Any, *given: Any, **options: Any) -> Any:
        """A framework reads many headers for itself, but FastAPI reads those of the view."""
        if self._http.current and given and given[0] != "cookie":
            for frame in itertools.islice(calling_frames(), FRAMES_TO_THE_READER):
                module = frame.f_globals.get("__name__", "")
                if package_of(frame) in self._packages or module.startswith("fastapi.dependencies"):
                    self._note_hint("header", given[0])
        return look_up(holder, *given, **options)
