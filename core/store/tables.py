"""Every stage's table: a pandera schema, checked on write and on read, and Parquet bytes.

Importing this module loads polars and pandera, so callers import it late.
"""

import io
import threading
from collections.abc import Mapping, Sequence
from typing import Any

# pandera imports a submodule of hypothesis first, which can deadlock with a gate's import of it.
import hypothesis  # noqa: F401
import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaError, SchemaErrors

from patchgate.core.models.evidence import GATES
from patchgate.core.store import too_new

Row = Mapping[str, Any]
FORMAT = 1
FORMAT_KEY = "patchgate.format"


class InvalidTable(ValueError):
    """Rows that break their stage's schema."""


def _text(*allowed: str, unique: bool = False) -> pa.Column:
    checks = [pa.Check.isin(allowed)] if allowed else []
    return pa.Column(pl.String, checks, unique=unique)


def _count() -> pa.Column:
    return pa.Column(pl.Int64, pa.Check.ge(0))


def _texts() -> pa.Column:
    return pa.Column(pl.List(pl.String))


def _sha256() -> pa.Column:
    return pa.Column(pl.String, pa.Check.str_matches("^[0-9a-f]{64}$"))


COLUMNS: dict[str, dict[str, pa.Column]] = {
    "baseline": {"part": _text(), "sha256": _sha256(), "reused": pa.Column(pl.Boolean)},
    "candidates": {
        "candidate": _text(unique=True),
        "digest": _sha256(),
        "files": _count(),
        "defects": _count(),
        "repairs": _texts(),
    },
    "generation": {
        "candidate": _text(unique=True),
        "source": _text(),
        "agent": pa.Column(pl.String, nullable=True),
        "task": pa.Column(pl.String, nullable=True),
        "attempt": _count(),
        "repair": _count(),
        "error": pa.Column(pl.String, nullable=True),
        "seconds": pa.Column(pl.Float64, pa.Check.ge(0)),
        "input_tokens": pa.Column(pl.Int64, pa.Check.ge(0), nullable=True),
        "output_tokens": pa.Column(pl.Int64, pa.Check.ge(0), nullable=True),
    },
    "ownership": {"path": _text(), "change": _text("added", "edited", "deleted"), "rule": _text()},
    "assertions": {
        "test_id": _text(),
        "successors": _texts(),
        "change": _text("edited", "moved", "deleted"),
    },
    "build": {
        "step": _text("apply", "compile", "build"),
        "path": _text(),
        "ok": pa.Column(pl.Boolean),
        "fails_on_base": pa.Column(pl.Boolean),
    },
    "invariants": {
        "entry": _text(),
        "law": _text("round-trip", "idempotent", "one-way"),
        "source": _text("registry", "discovered"),
        "inputs": _count(),
        "failures": _count(),
    },
    "relations": {name: _text() for name in ("relation", "left", "right", "base", "candidate")},
    "differential": {
        "symbol": _text(),
        "path": _text(),
        "line": _count(),
        "change": _text(),
        "compared": _count(),
        "reached": _count(),
        "differences": _count(),
        "how": _text(),
    },
    "suite": {"test_id": _text(), "base": _text(), "candidate": _text()},
    "diff-coverage": {
        "path": _text(),
        "symbol": _text(),
        "first_line": _count(),
        "last_line": _count(),
        "hunk": _text(),
        "verdict": _text("EXECUTED", "ALLOWED", "UNKNOWN", "PARTIAL", "SILENT"),
        "missing": _texts(),
        "tests": _texts(),
    },
    "calibration": {
        "name": _text(),
        "kind": _text(),
        "label": _text("bad", "good", "merged"),
        "run": _text(unique=True),
        "verdict": _text("pass", "block", "inconclusive"),
        "blocked_by": _texts(),
        "suite_alone": pa.Column(pl.Boolean, nullable=True),
        "may_be_equivalent": pa.Column(pl.Boolean),
        "seconds": pa.Column(pl.Float64, pa.Check.ge(0)),
    },
    "replies": {
        "scenario": _text(),
        "arm": _text("baseline", "candidate"),
        "repeat": _count(),
        "reply": pa.Column(pl.String, nullable=True),
        "passed": pa.Column(pl.Boolean, nullable=True),
        "error": pa.Column(pl.String, nullable=True),
        "input_tokens": pa.Column(pl.Int64, pa.Check.ge(0), nullable=True),
        "output_tokens": pa.Column(pl.Int64, pa.Check.ge(0), nullable=True),
    },
    "verdicts": {
        "candidate": _text(),
        "run": _text(),
        "verdict": _text("pass", "block", "inconclusive"),
        "gate": _text(*GATES),
        "status": _text("pass", "block", "inconclusive", "skipped"),
        "blocking": _count(),
        "seconds": pa.Column(pl.Float64, pa.Check.ge(0)),
        "reused": pa.Column(pl.Boolean),
    },
}
SCHEMAS = {
    stage: pa.DataFrameSchema(columns, name=stage, strict=True)
    for stage, columns in COLUMNS.items()
}

# pandera registers its backends during the first validation, which two threads must not share.
_validating = threading.Lock()


def to_parquet(stage: str, rows: Sequence[Row]) -> bytes:
    buffer = io.BytesIO()
    _validated(stage, _frame(stage, rows)).write_parquet(buffer, metadata={FORMAT_KEY: str(FORMAT)})
    return buffer.getvalue()


def from_parquet(stage: str, data: bytes) -> list[dict[str, Any]]:
    found = int(pl.read_parquet_metadata(io.BytesIO(data)).get(FORMAT_KEY, FORMAT))
    if found > FORMAT:
        raise too_new(f"A stored {stage} table", found, FORMAT)
    return _validated(stage, pl.read_parquet(io.BytesIO(data))).to_dicts()


def _frame(stage: str, rows: Sequence[Row]) -> pl.DataFrame:
    types = {name: column.dtype.type for name, column in SCHEMAS[stage].columns.items()}
    for row in rows:
        if row.keys() != types.keys():
            raise InvalidTable(f"A {stage} row has the columns {list(row)}, not {list(types)}.")
    try:
        # Given as columns, polars refuses a value of the wrong type; given as rows, it converts.
        return pl.DataFrame({name: [_utf8(row[name]) for row in rows] for name in types}, types)
    except (TypeError, pl.exceptions.PolarsError) as error:
        raise InvalidTable(f"A {stage} row has a value of the wrong type: {error}") from error


def _utf8(value: object) -> object:
    """Parquet holds only valid UTF-8, and a path or a test's id need not be."""
    if isinstance(value, list):
        return [_utf8(item) for item in value]
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value


def _validated(stage: str, frame: pl.DataFrame) -> pl.DataFrame:
    try:
        with _validating:
            return SCHEMAS[stage].validate(frame)
    except (SchemaError, SchemaErrors) as error:
        raise InvalidTable(f"The {stage} table breaks its schema: {error}") from error
