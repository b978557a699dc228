"""Reads CSV as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection
from typing import NamedTuple

from patchgate.core.user_files.mistakes import find_repeated
from patchgate.core.user_files.records import Record

DELIMITERS = ",;\t|"
MAX_LINES_BEFORE_HEADER = 20
# Excel reads and writes a first line such as `sep=;`.
SEPARATOR_LINE = re.compile(r'\A"?sep=.\"?\n')


class _CsvRow(NamedTuple):
    place: str
    cells: list[str]


def read_rows(text: str, wanted: Collection[str]) -> list[Record]:
    """Return a record for each row, keyed by the header's cells in lower case.

    `wanted` are the columns that the caller needs. They show which row is the header.
    """
    text = SEPARATOR_LINE.sub("\n", text)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = _choose_delimiter(text, wanted)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[_CsvRow] = []
    line = 1
    try:
        for cells in reader:
            if _count_filled(cells):
                rows.append(_CsvRow(f"line {line}", cells))
            line = reader.line_num + 1
    except csv.Error as error:
        return [Record(f"line {line}", {}, f"has a quote out of place ({error})")]
    if not rows:
        return []

    header, *body = _skip_titles(rows, wanted)
    names = _normalize_names(header.cells)
    # A cell under an unnamed last column may be the rest of a text with an unquoted delimiter.
    while names and not names[-1]:
        names.pop()
    if twice := find_repeated(filter(None, names)):
        return [Record(header.place, {}, f"has two columns named `{twice}`")]
    return [_make_record(row, names) for row in body]


def _choose_delimiter(text: str, wanted: Collection[str]) -> str:
    """Return the delimiter that splits some line into the most wanted column names.

    `csv.Sniffer` looks for a character that is equally frequent on each line, and so gives up on a
    title above the header with commas in the prose below it. We know the names, and need not guess.
    """
    top = text.split("\n")[:MAX_LINES_BEFORE_HEADER]

    def count_names(delimiter: str) -> int:
        return max(_count_wanted(line.split(delimiter), wanted) for line in top)

    return max(DELIMITERS, key=count_names)


def _skip_titles(rows: list[_CsvRow], wanted: Collection[str]) -> list[_CsvRow]:
    """Drop the rows at the top that are too short to be records, if a header follows them."""
    for start, row in enumerate(rows):
        if _count_filled(row.cells) >= len(wanted):
            return rows[start:] if _count_wanted(row.cells, wanted) == len(wanted) else rows
    return rows


def _normalize_names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').strip().lower() for cell in cells]


def _count_wanted(cells: list[str], wanted: Collection[str]) -> int:
    return len(set(_normalize_names(cells)).intersection(wanted))


def _count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _make_record(row: _CsvRow, names: list[str]) -> Record:
    if _count_filled(row.cells[len(names) :]):
        fault = "has more cells than the header has names; quote those that hold a delimiter"
        return Record(row.place, {}, fault)
    pairs = zip(names, row.cells, strict=False)
    return Record(row.place, {name: cell for name, cell in pairs if cell.strip()})
