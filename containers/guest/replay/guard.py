"""Keeps a replayed call from writing outside its folder, opening sockets or starting processes.

A witness's script may carry this file, so it needs nothing beyond the standard library.
"""

from __future__ import annotations

import os
import sys
from typing import Any

MAX_ATTEMPTS = 200
MAX_ATTEMPT_LENGTH = 4000
WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
# For each audit event, how many of its first arguments are paths that it changes.
CHANGES_PATHS = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.chown"), 1),
    **dict.fromkeys(("os.truncate", "os.utime", "os.setxattr", "os.removexattr"), 1),
    **dict.fromkeys(("shutil.rmtree", "sqlite3.connect"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2),
}
SETS_MODE = ("os.chmod", "os.mkdir")
CHANGES_PROCESS = ("os.chdir", "os.putenv", "os.unsetenv")
# These events are always refused. The range says which of their arguments are noted.
FORBIDDEN = {
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"), (1, 2)),
    **dict.fromkeys(("socket.getaddrinfo", "os.kill", "os.killpg"), (0, 2)),
    **dict.fromkeys(("socket.gethostbyname", "socket.gethostbyaddr", "os.system"), (0, 1)),
    **dict.fromkeys(("subprocess.Popen", "os.exec", "os.posix_spawn"), (1, 2)),
    **dict.fromkeys(("os.fork", "os.forkpty", "os.spawn", "webbrowser.open"), (0, 0)),
}


class Guard:
    """Refuses with PermissionError and notes the attempt. It cannot be removed once made."""

    def __init__(self, folder: str) -> None:
        self.attempts: list[str] = []
        self.wrote = False
        self.changed_process = False
        self.active = True
        self._folder = os.path.realpath(folder)
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.active:
            return
        if event == "open":
            if arguments[2] & WRITING:
                self._allow_inside("write", arguments[0])
        elif event in CHANGES_PATHS:
            mode = [oct(arguments[1])] if event in SETS_MODE else []
            for path in arguments[: CHANGES_PATHS[event]]:
                self._allow_inside(event, path, *mode)
        elif event in CHANGES_PROCESS:
            self.changed_process = True
        elif event in FORBIDDEN:
            start, stop = FORBIDDEN[event]
            self._refuse(event, *arguments[start:stop])

    def _allow_inside(self, event: str, path: Any, *details: str) -> None:
        if isinstance(path, int):
            return
        place = os.path.realpath(os.fsdecode(path))
        if place.startswith(self._folder + os.sep):
            self.wrote = True
        elif place not in (os.devnull, self._folder) or event not in ("write", "os.mkdir"):
            self._refuse(event, os.fsdecode(path), *details)

    def _refuse(self, event: str, *details: Any) -> None:
        if event == "os.mkdir":
            details = (_find_first_missing_folder(details[0]), *details[1:])
        written = (repr(_write_paths_as_texts(detail)) for detail in details)
        attempt = " ".join([event, *written]).replace(self._folder, "<scratch>")
        # `Path.touch` tries to set the time first, and then to write. That is one attempt.
        if event == "write" and self.attempts[-1:] == [attempt.replace("write", "os.utime", 1)]:
            self.attempts.pop()
        if len(self.attempts) < MAX_ATTEMPTS:
            self.attempts.append(attempt[:MAX_ATTEMPT_LENGTH])
        raise PermissionError(f"refused while comparing calls: {attempt}")


def _find_first_missing_folder(path: str) -> str:
    """`os.makedirs` starts at the top, and `Path.mkdir` at the bottom, to make the same folders."""
    while (parent := os.path.dirname(path)) and parent != path and not os.path.exists(parent):
        path = parent
    return path


def _write_paths_as_texts(detail: Any) -> Any:
    """A program gets the same word from a path as from its text."""
    if isinstance(detail, list):
        return [os.fspath(part) if isinstance(part, os.PathLike) else part for part in detail]
    return detail
