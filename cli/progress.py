"""Progress, on standard error."""

import shutil
import sys
import threading

from patchgate.core.models.report import Refusal, Report
from patchgate.core.text import clip, escape_line
from patchgate.flows.support.progress import Progress

CLEAR_LINE = "\r\x1b[K"


class StatusLine(Progress):
    """Shows the stage at work when on a terminal, and leaves no trace of it."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._lock = threading.Lock()

    def stage(self, name: str) -> None:
        if self._on_terminal:
            self._write(clip(name, max(shutil.get_terminal_size().columns - 1, 10)))

    def close(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        with self._lock:
            if self._on_terminal:
                text = CLEAR_LINE + text
            print(text, end="", file=sys.stderr, flush=True)


class BatchProgress(StatusLine):
    """Adds a lasting line for each step of the batch as a whole, so that logs show them too."""

    def stage(self, name: str) -> None:
        if self._on_terminal:
            super().stage(name)
        elif ": " not in name:  # A stage of one candidate is named as in "fix.diff: suite".
            self._write(f"{name}\n")

    def flow_run(self, url: str) -> None:
        self._write(f"Flow run: {escape_line(url)}\n")

    def judged(self, outcome: Report | Refusal, done: int, total: int) -> None:
        if isinstance(outcome, Refusal):
            name, verdict = outcome.name, "refused"
        else:
            name, verdict = outcome.patch.name, outcome.verdict
        self._write(f"[{done}/{total}] {escape_line(name)}: {verdict}\n")


class BacktestProgress(BatchProgress):
    """Leaves only the verdicts in a log, since every commit repeats the same stages."""

    def stage(self, name: str) -> None:
        if self._on_terminal:
            super().stage(name)
