import io

import polars as pl
import pytest

from patchgate.core.models.table import InvalidTable
from patchgate.core.store.parquet import from_parquet, to_parquet
from patchgate.tasks.gates import GATES, assertions

TABLE = assertions.GATE.table
ROW = {"test_id": "test_a.py::test_a", "successors": [], "change": "deleted"}


def test_every_gate_declares_its_columns():
    assert all(gate.columns for gate in GATES)


def test_rows_come_back_from_parquet():
    rows = [ROW, ROW | {"successors": ["test_b.py::test_a"], "change": "moved"}]

    assert from_parquet(TABLE, to_parquet(TABLE, rows)) == rows


@pytest.mark.parametrize(
    "row",
    [
        ROW | {"change": "mislaid"},
        ROW | {"test_id": None},
        ROW | {"test_id": 3},
        ROW | {"surplus": 1},
        {"test_id": "test_a.py::test_a"},
    ],
)
def test_a_bad_row_is_refused_on_write(row):
    with pytest.raises(InvalidTable):
        to_parquet(TABLE, [ROW, row])


def test_a_bad_row_is_refused_on_read():
    buffer = io.BytesIO()
    pl.DataFrame([ROW | {"successors": ["x"], "change": "mislaid"}]).write_parquet(buffer)

    with pytest.raises(InvalidTable, match="mislaid"):
        from_parquet(TABLE, buffer.getvalue())


def test_a_name_that_is_not_utf8_is_stored_escaped():
    stored = to_parquet(TABLE, [ROW | {"test_id": "test_\udce9.py::test_a"}])

    assert from_parquet(TABLE, stored)[0]["test_id"] == "test_\\udce9.py::test_a"
