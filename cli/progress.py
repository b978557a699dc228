"""Progress, on standard error."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.text import clipped

CLEAR_LINE = "\r\x1b[K"


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Shows the stage at work on a terminal, and leaves no trace."""
    on_terminal = sys.stderr.isatty()

    def show(text: str) -> None:
        if on_terminal:
            width = shutil.get_terminal_size().columns - 1
            print(CLEAR_LINE + clipped(text, width), end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")
