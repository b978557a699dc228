"""Writes and reads tables in the store, and lists those of a job. Each gate declares its own.

polars and pandera take longer to load than most commands take to run, so they are imported
only when a table is first written or read.
"""

from collections.abc import Sequence

from patchgate.core.models.table import (
    COUNT,
    FLAG,
    SECONDS,
    TEXT,
    TEXTS,
    Column,
    Row,
    Table,
    one_of,
)
from patchgate.core.store import Store


def put_table(store: Store, folder: str, table: Table, rows: Sequence[Row]) -> str:
    """Validate the rows, store them below `folder`, and return their key. Raises InvalidTable."""
    from patchgate.core.store.parquet import to_parquet

    return store.put_blob(f"{folder}/{table.name}", to_parquet(table, rows), ".parquet")


def get_table(store: Store, key: str, table: Table) -> list[Row]:
    """Read the rows that `put_table` stored, and validate them again."""
    from patchgate.core.store.parquet import from_parquet

    return from_parquet(table, store.get_blob(key))


SHA256 = Column("text", pattern="^[0-9a-f]{64}$")
UNIQUE_TEXT = Column("text", unique=True)
OPTIONAL_TEXT = Column("text", nullable=True)
OPTIONAL_COUNT = Column("count", nullable=True)
OPTIONAL_FLAG = Column("flag", nullable=True)
VERDICT = one_of("pass", "block", "inconclusive")

BASELINE = Table("baseline", {"part": TEXT, "sha256": SHA256, "reused": FLAG})
CANDIDATES = Table(
    "candidates",
    {
        "candidate": UNIQUE_TEXT,
        "digest": SHA256,
        "files": COUNT,
        "defects": COUNT,
        "repairs": TEXTS,
    },
)
GENERATION = Table(
    "generation",
    {
        "candidate": UNIQUE_TEXT,
        "source": TEXT,
        "agent": OPTIONAL_TEXT,
        "task": OPTIONAL_TEXT,
        "attempt": COUNT,
        "repair": COUNT,
        "error": OPTIONAL_TEXT,
        "seconds": SECONDS,
        "input_tokens": OPTIONAL_COUNT,
        "output_tokens": OPTIONAL_COUNT,
    },
)
VERDICTS = Table(
    "verdicts",
    {
        "candidate": TEXT,
        "run": TEXT,
        "verdict": VERDICT,
        "gate": TEXT,
        "status": one_of("pass", "block", "inconclusive", "skipped"),
        "blocking": COUNT,
        "seconds": SECONDS,
        "reused": FLAG,
    },
)
CALIBRATION = Table(
    "calibration",
    {
        "name": TEXT,
        "kind": TEXT,
        "label": one_of("bad", "good", "merged"),
        "run": UNIQUE_TEXT,
        "verdict": VERDICT,
        "blocked_by": TEXTS,
        "suite_alone": OPTIONAL_FLAG,
        "may_be_equivalent": FLAG,
        "seconds": SECONDS,
    },
)
BACKTEST = Table(
    "backtest",
    {
        "commit": Column("text", pattern="^[0-9a-f]{40,64}$", unique=True),
        "date": TEXT,
        "subject": TEXT,
        "run": OPTIONAL_TEXT,
        "verdict": VERDICT,
        "blocked_by": TEXTS,
        "why": TEXT,
        "seconds": SECONDS,
    },
)
REPLIES = Table(
    "replies",
    {
        "scenario": TEXT,
        "arm": one_of("baseline", "candidate"),
        "repeat": COUNT,
        "reply": OPTIONAL_TEXT,
        "passed": OPTIONAL_FLAG,
        "error": OPTIONAL_TEXT,
        "input_tokens": OPTIONAL_COUNT,
        "output_tokens": OPTIONAL_COUNT,
    },
)
JOB_TABLES = (BASELINE, CANDIDATES, GENERATION, VERDICTS, CALIBRATION, BACKTEST, REPLIES)
