"""Reads CSV as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection

from patchgate.core.user_files.mistakes import repeated
from patchgate.core.user_files.records import Record

DELIMITERS = ",;\t|"
HEADER_WITHIN = 20


def read_rows(text: str, wanted: Collection[str]) -> list[Record]:
    """Keys are the header's cells, in lower case. `wanted` ones show it, and the delimiter."""
    text = re.sub(r'\A"?sep=.\"?\n', "\n", text)
    top = text.split("\n")[:HEADER_WITHIN]
    delimiter = max(DELIMITERS, key=lambda d: max(_known(line.split(d), wanted) for line in top))
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[tuple[str, list[str]]] = []
    line = 1
    try:
        for cells in reader:
            if _filled(cells):
                rows.append((f"line {line}", cells))
            line = reader.line_num + 1
    except csv.Error as error:
        return [Record(f"line {line}", {}, f"has a quote out of place ({error})")]
    # A row that is too short to be a record is a title, if a header follows.
    start = next((n for n, (_, cells) in enumerate(rows) if _filled(cells) >= len(wanted)), 0)
    if rows and _known(rows[start][1], wanted) == len(wanted):
        rows = rows[start:]
    names = _names(rows[0][1]) if rows else []
    # A cell under an unnamed last column may be the rest of a text with an unquoted delimiter.
    while names and not names[-1]:
        names.pop()
    if twice := repeated(filter(None, names)):
        return [Record(rows[0][0], {}, f"has two columns named `{twice}`")]
    return [_record(place, names, cells) for place, cells in rows[1:]]


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').strip().lower() for cell in cells]


def _known(cells: list[str], wanted: Collection[str]) -> int:
    return len({*_names(cells)} & {*wanted})


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _record(place: str, names: list[str], cells: list[str]) -> Record:
    if _filled(cells[len(names) :]):
        fault = "has more cells than the header has names; quote those that hold a delimiter"
        return Record(place, {}, fault)
    return Record(place, {n: cell for n, cell in zip(names, cells, strict=False) if cell.strip()})
