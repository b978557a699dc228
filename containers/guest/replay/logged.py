"""Notes what the project logs, at any level, and what it writes to stderr.

A witness's script may carry this file.
"""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from types import FrameType
from typing import Any

from .callers import calling_frames, package_of, project_frames
from .variables import Variables

MAX_LOG_LENGTH = 20_000
MAX_READS_PER_LINE_OF_CODE = 8
LOGGING_METHODS = {"debug", "info", "warning", "log"}
USUAL_RECORD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def overhear(stream: Any, listener: Callable[[str], None]) -> None:
    """Tell the listener of all text that is written to the stream, even through an older name."""
    with contextlib.suppress(AttributeError, TypeError):
        if "write" not in vars(stream):
            write = stream.write

            def write_and_tell(text: Any) -> Any:
                if isinstance(text, str):
                    listener(text)
                return write(text)

            stream.write = write_and_tell


def plant_secret() -> None:
    """A sandbox has no credentials, so a dump of its environment would otherwise look harmless."""
    os.environ["EXAMPLE_API_TOKEN"] = "not-a-real-credential"


class Logged:
    """Handlers get the records that they would have got. It cannot be removed once made."""

    def __init__(self, packages: Collection[str]) -> None:
        self.is_emitting = False
        self.is_muted: Callable[[], bool] = lambda: False
        self.files: set[str] = set()
        self._packages = packages
        self._stderr: Any = None
        self._hook_logging()
        self.listen()

    def listen(self) -> None:
        self.text = ""
        self._variables: Variables | None = None
        self._reads: dict[tuple[Any, int], int] = {}
        if sys.stderr is not self._stderr:
            self._stderr = sys.stderr
            overhear(sys.stderr, self._note_stderr)

    def report(self) -> dict[str, Any]:
        variables = self._variables or Variables(self._packages)
        secrets, values = variables.secrets_in(self.text), variables.values_in(self.text)
        return {"text": self.text, "secrets": secrets, "values": values}

    def shows(self, name: str) -> bool:
        report = self.report()
        return any(name == found[0] for found in (*report["secrets"], *report["values"]))

    def note_exit(self, error: BaseException | None) -> None:
        """Python writes the text given to `sys.exit` to stderr."""
        if isinstance(error, SystemExit) and isinstance(error.code, str):
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            ours = [frame for frame in reversed(frames) if package_of(frame) in self._packages]
            self._note(f"{error.code}\n", ours)

    def _note_stderr(self, text: str) -> None:
        if not self.is_emitting:
            self._note(text, project_frames(self._packages))

    def _note(self, text: str, frames: list[FrameType]) -> None:
        if not frames or self.is_muted():
            return
        place = (frames[0].f_code, frames[0].f_lineno)
        self._reads[place] = self._reads.get(place, 0) + 1
        is_fresh = self._reads[place] <= MAX_READS_PER_LINE_OF_CODE
        # A loop that floods the log must not crowd out the line that comes after it.
        if is_fresh or len(self.text) < MAX_LOG_LENGTH:
            self.text += text[:MAX_LOG_LENGTH]
        if is_fresh and text.strip():
            self._variables = self._variables or Variables(self._packages)
            with contextlib.suppress(Exception):
                self._variables.read(frames)

    def _hook_logging(self) -> None:
        is_enabled, call_handlers = logging.Logger.isEnabledFor, logging.Logger.callHandlers
        make_file_handler = logging.FileHandler.__init__

        def is_enabled_or_ours(logger: logging.Logger, level: int) -> bool:
            return is_enabled(logger, level) or self._is_project_about_to_log()

        def note_and_handle(logger: logging.Logger, record: logging.LogRecord) -> None:
            if is_enabled(logger, record.levelno) or not self._is_project_about_to_log():
                was_emitting, self.is_emitting = self.is_emitting, True
                try:
                    call_handlers(logger, record)
                finally:
                    self.is_emitting = was_emitting
            # Second, since a filter that drops repeats must see the real record first.
            with contextlib.suppress(Exception):
                self._note(_record_text(logger, record), project_frames(self._packages))

        def make_and_note(handler: logging.FileHandler, *arguments: Any, **options: Any) -> None:
            make_file_handler(handler, *arguments, **options)
            self.files.add(os.path.realpath(handler.baseFilename))

        for owner, name, hook in (
            (logging.Logger, "isEnabledFor", is_enabled_or_ours),
            (logging.Logger, "callHandlers", note_and_handle),
            (logging.FileHandler, "__init__", make_and_note),
        ):
            setattr(owner, name, hook)

    def _is_project_about_to_log(self) -> bool:
        """Someone will turn debug logging on one day, so the project's lines are always made."""
        for frame in calling_frames():
            if frame.f_globals is not globals() and package_of(frame) != "logging":
                logs = not LOGGING_METHODS.isdisjoint(frame.f_code.co_names)
                return logs and package_of(frame) in self._packages
        return False


def _record_text(logger: logging.Logger, record: logging.LogRecord) -> str:
    """Return the record as it is written, after any filter or formatter has masked parts of it."""
    record = logging.makeLogRecord(vars(record))
    formatter = logging.Formatter()
    for handler in _handlers(logger):
        if handler.filters and not handler.filter(record):
            return ""
        if handler.formatter and not type(handler.formatter).__module__.startswith(
            ("logging", "_pytest")
        ):
            return f"{handler.formatter.format(record)}\n"
    extra = {key: value for key, value in vars(record).items() if key not in USUAL_RECORD_FIELDS}
    return f"{formatter.format(record)} {extra}\n" if extra else f"{formatter.format(record)}\n"


def _handlers(logger: logging.Logger | None) -> Iterator[logging.Handler]:
    while logger:
        yield from logger.handlers
        logger = logger.parent if logger.propagate else None
