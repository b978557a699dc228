"""The local Prefect database, which keeps the flow runs of commands that name no server.

It is one SQLite file. `patchgate up` and any number of private servers may use it at once.
"""

import asyncio
import os
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from patchgate.core.errors import UsageError
from patchgate.core.folders import cache_folder

HOME_VARIABLE = "PATCHGATE_SERVER_HOME"
BEING_CREATED = "being created"


def create_server_home() -> Path:
    """Return the folder that holds the database, and create the folder if it is missing."""
    home = Path(os.environ.get(HOME_VARIABLE) or cache_folder() / "server").expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "migration.lock").touch()
    except OSError as error:
        raise UsageError(
            "bad-server-home",
            f"The local Prefect database cannot be kept in {home}: {error.strerror}.",
            f"Set {HOME_VARIABLE} to a folder that you can write to.",
        ) from None
    return home


def migrate_database(home: Path) -> None:
    """Create the database, or bring it up to date with the installed version of Prefect.

    The process must have the environment from `make_server_environment`.
    """
    database, stamp = home / "prefect.db", home / "migrated-by"
    # Two processes that migrate at once both fail, and can leave the schema broken.
    with FileLock(home / "migration.lock"):
        migrated_by = stamp.read_text() if stamp.exists() else None
        if not database.exists() or migrated_by == BEING_CREATED:
            # Creating takes long enough for a Ctrl-C to leave half a schema, which holds no runs.
            stamp.write_text(BEING_CREATED)
            for suffix in ("", "-wal", "-shm"):
                Path(f"{database}{suffix}").unlink(missing_ok=True)
        elif migrated_by == version("prefect"):
            return
        asyncio.run(_run_migrations())
        stamp.write_text(version("prefect"))


async def _run_migrations() -> None:
    from prefect.server.database import provide_database_interface  # It is slow to import.

    database = provide_database_interface()
    await database.create_db()
    await (await database.engine()).dispose()
