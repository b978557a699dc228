"""The private Prefect server's process. It is given a listening socket's descriptor."""

import asyncio
import os
import shutil
import socket
import sqlite3
import sys
import threading
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from patchgate.core.folders import cache_folder


def _end_with_parent(home: Path) -> None:
    """The parent holds our standard input, so even its sudden death closes it."""
    while os.read(0, 1):
        pass
    shutil.rmtree(home, ignore_errors=True)
    os._exit(0)


async def _create_database(database: Path) -> None:
    """Migrating is slow, so an empty database is kept. Each server works on a copy of its own."""
    from prefect.server.database import provide_database_interface

    blank = cache_folder() / "prefect" / f"blank-{version('prefect')}.db"
    if blank.exists():
        shutil.copyfile(blank, database)
        return
    await provide_database_interface().create_db()
    with suppress(OSError, sqlite3.Error):  # Then the next server migrates again.
        blank.parent.mkdir(parents=True, exist_ok=True)
        draft = blank.with_suffix(f".{os.getpid()}")
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(blank)


async def _serve(home: Path, listener: socket.socket) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    await _create_database(home / "prefect.db")
    # The lifespan starts background services. They record events that nobody could look at here,
    # for a fifth of a batch's CPU time.
    config = uvicorn.Config(create_app(ephemeral=True), log_level="warning", lifespan="off")
    await uvicorn.Server(config).serve([listener])


def main() -> None:
    home = Path(os.environ["PREFECT_HOME"])
    threading.Thread(target=_end_with_parent, args=[home], daemon=True).start()
    asyncio.run(_serve(home, socket.socket(fileno=int(sys.argv[1]))))


if __name__ == "__main__":
    main()
