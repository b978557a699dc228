"""Reads the rows that a test leaves in its databases. A witness's script may carry this file.

A test can leave a connection in any state, such as closed, forbidden or in a failed transaction.
A table that cannot be read is therefore left out, and is not compared.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import quote

from ..hooks import ImportHooks
from ..replay.callers import package_of

MAX_ROWS = 200
# These open SQLite for themselves, or are read through their own connections.
OTHER_USERS_OF_SQLITE = ("django", "sqlalchemy", "coverage")

Rows = list[dict[str, Any]]


class Databases:
    def __init__(self, hooks: ImportHooks, packages: Collection[str]) -> None:
        self._packages = packages
        self._is_reading = self._is_opening_memory = False
        self.forget()
        hooks.add("sqlalchemy", self._hook_sqlalchemy)
        sys.addaudithook(self._audit)

    def forget(self) -> None:
        self._connections_by_engine: dict[Any, Any] = {}
        self._files: dict[str, None] = {}
        self._in_memory: list[Any] = []

    def read(self) -> dict[str, Rows]:
        """Return the rows by the name of their table."""
        readers = [self._read_django()]
        readers += [_read_sqlalchemy(*pair) for pair in self._connections_by_engine.items()]
        readers += [*map(_read_sqlite_file, self._files), *map(_read_sqlite, self._in_memory)]
        tables: dict[str, Rows] = {}
        self._is_reading = True
        for reader in readers:
            with contextlib.suppress(Exception):
                for name, rows in reader:
                    tables.setdefault(name, []).extend(_order_rows(rows))
        self._is_reading = False
        return dict(sorted(tables.items()))

    def _hook_sqlalchemy(self, module: Any) -> None:
        def note(connection: Any, *_: Any) -> None:
            if not self._is_reading:
                self._connections_by_engine[connection.engine] = connection

        module.event.listen(module.engine.Engine, "after_cursor_execute", note)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect" and not self._is_reading:
            name = os.fsdecode(arguments[0])
            is_wanted = package_of(sys._getframe(1)) not in OTHER_USERS_OF_SQLITE
            self._is_opening_memory = is_wanted and name == ":memory:"
            if is_wanted and not self._is_opening_memory:
                self._files[os.path.abspath(name)] = None
        # Holding on to a file's connection could keep it locked, so a file is opened again.
        elif event == "sqlite3.connect/handle" and self._is_opening_memory:
            self._in_memory.append(arguments[0])
            self._is_opening_memory = False

    def _read_django(self) -> Iterator[tuple[str, Rows]]:
        if "django.test" not in sys.modules:
            return
        django: Any = sys.modules["django"]
        user_model = django.conf.settings.AUTH_USER_MODEL
        for model in django.apps.apps.get_models(include_auto_created=True):
            facts = model._meta
            is_ours = facts.app_config.name.partition(".")[0] in self._packages
            rows = model._base_manager.order_by().values()
            # Without a connection, the test has no database, and the real one must stay shut.
            is_open = django.db.connections[rows.db].connection is not None
            if is_open and (is_ours or facts.label == user_model) and not facts.proxy:
                with contextlib.suppress(django.db.Error):
                    yield facts.db_table, list(rows[:MAX_ROWS])


def _read_sqlalchemy(engine: Any, last_used: Any) -> Iterator[tuple[str, Rows]]:
    """A connection that is still open sees the rows that the test is about to roll back."""
    if engine.dialect.is_async:
        return
    with engine.connect() if last_used.closed else contextlib.nullcontext(last_used) as connection:
        for name in sys.modules["sqlalchemy"].inspect(connection).get_table_names():
            table = engine.dialect.identifier_preparer.quote(name)
            found = connection.exec_driver_sql(f"SELECT * FROM {table}")
            yield name, [dict(row) for row in found.mappings().fetchmany(MAX_ROWS)]
            found.close()


def _read_sqlite_file(path: str) -> Iterator[tuple[str, Rows]]:
    connection = sys.modules["sqlite3"].connect(f"file:{quote(path)}?mode=ro", timeout=0, uri=True)
    with contextlib.closing(connection):
        yield from _read_sqlite(connection)


def _read_sqlite(connection: Any) -> Iterator[tuple[str, Rows]]:
    cursor = connection.cursor()
    cursor.row_factory = None
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (name,) in cursor.execute(tables).fetchall():
        rows = cursor.execute(f'SELECT * FROM "{name}" LIMIT {MAX_ROWS}').fetchall()
        columns = [column[0] for column in cursor.description]
        yield name, [dict(zip(columns, row)) for row in rows]


def _order_rows(rows: Rows) -> Rows:
    """PostgreSQL moves a row when it updates it. Random keys are no order, so they are not used."""
    is_numbered = all(isinstance(row.get("id"), int) for row in rows)
    return sorted(rows, key=lambda row: row["id"]) if is_numbered else rows
