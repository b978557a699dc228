"""Describes a stage's table in plain Python. `core.store.parquet` makes a pandera schema of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Row = dict[str, Any]


class InvalidTable(ValueError):
    """Some rows do not fit their table's columns."""


@dataclass(frozen=True)
class Column:
    holds: Literal["text", "texts", "count", "seconds", "flag"]
    """A count is a whole number. Neither a count nor seconds may be negative."""
    one_of: tuple[str, ...] = ()
    pattern: str | None = None
    nullable: bool = False
    unique: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, Column]


TEXT = Column("text")
TEXTS = Column("texts")
COUNT = Column("count")
SECONDS = Column("seconds")
FLAG = Column("flag")


def one_of(*words: str) -> Column:
    """Return a column of text that may hold only these words."""
    return Column("text", one_of=words)
