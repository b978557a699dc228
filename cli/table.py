"""Rows as aligned columns."""

from collections.abc import Mapping, Sequence

from patchgate.cli.terminal import status_word
from patchgate.core.text import clipped

WIDEST = 48
WIDEST_LAST = 240


def table_lines(rows: Sequence[Mapping[str, str]]) -> list[str]:
    if not rows:
        return []
    names = list(rows[0])
    limits = dict.fromkeys(names, WIDEST) | {names[-1]: WIDEST_LAST}
    cut = [{name: clipped(row[name], limits[name]) for name in names} for row in rows]
    widths = {name: max([len(name), *(len(row[name]) for row in cut)]) for name in names}

    def cell(name: str, text: str) -> str:
        return status_word(text, widths[name]) if name == "verdict" else text.ljust(widths[name])

    lines = ["  ".join(name.ljust(widths[name]) for name in names)]
    lines += ["  ".join(cell(name, row[name]) for name in names) for row in cut]
    return [line.rstrip() for line in lines]
