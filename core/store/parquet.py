"""Turns rows into Parquet and back, and validates them with pandera in both directions."""

import io
import threading
from collections.abc import Sequence

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaError, SchemaErrors

from patchgate.core.models.table import Column, InvalidTable, Row, Table
from patchgate.core.store import format_too_new_error

FORMAT = 1
FORMAT_KEY = "patchgate.format"
TYPES = {
    "text": pl.String(),
    "texts": pl.List(pl.String),
    "count": pl.Int64(),
    "seconds": pl.Float64(),
    "flag": pl.Boolean(),
}

# pandera registers its backends during the first validation, which is not safe in two threads.
_validating = threading.Lock()


def to_parquet(table: Table, rows: Sequence[Row]) -> bytes:
    frame = _validate(table, _build_frame(table, rows))
    buffer = io.BytesIO()
    frame.write_parquet(buffer, metadata={FORMAT_KEY: str(FORMAT)})
    return buffer.getvalue()


def from_parquet(table: Table, data: bytes) -> list[Row]:
    stored_format = int(pl.read_parquet_metadata(io.BytesIO(data)).get(FORMAT_KEY, FORMAT))
    if stored_format > FORMAT:
        raise format_too_new_error(f"A stored {table.name} table", stored_format, FORMAT)
    return _validate(table, pl.read_parquet(io.BytesIO(data))).to_dicts()


def _build_frame(table: Table, rows: Sequence[Row]) -> pl.DataFrame:
    types = {name: TYPES[column.holds] for name, column in table.columns.items()}
    for row in rows:
        if row.keys() != types.keys():
            raise InvalidTable(f"A {table.name} row has the columns {[*row]}, not {[*types]}.")
    # Given columns, polars refuses a value of the wrong type. Given rows, it would convert it.
    columns = {name: [_escape_surrogates(row[name]) for row in rows] for name in types}
    try:
        return pl.DataFrame(columns, types)
    except (TypeError, pl.exceptions.PolarsError) as error:
        raise InvalidTable(f"A {table.name} row has a value of the wrong type: {error}") from error


def _escape_surrogates(value: object) -> object:
    """Parquet holds only valid UTF-8, which a path or a test's id need not be."""
    if isinstance(value, list):
        return [_escape_surrogates(item) for item in value]
    if isinstance(value, str):
        return value.encode("utf-8", "backslashreplace").decode()
    return value


def _validate(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    columns = {name: _to_pandera(column) for name, column in table.columns.items()}
    schema = pa.DataFrameSchema(columns, name=table.name, strict=True)
    try:
        with _validating:
            return schema.validate(frame)
    except (SchemaError, SchemaErrors) as error:
        raise InvalidTable(f"The {table.name} table breaks its schema: {error}") from error


def _to_pandera(column: Column) -> pa.Column:
    checks = []
    if column.holds in ("count", "seconds"):
        checks.append(pa.Check.ge(0))
    if column.one_of:
        checks.append(pa.Check.isin(column.one_of))
    if column.pattern:
        checks.append(pa.Check.str_matches(column.pattern))
    return pa.Column(TYPES[column.holds], checks, nullable=column.nullable, unique=column.unique)
