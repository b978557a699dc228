"""Tables for the terminal and the docs."""

from collections.abc import Iterable, Sequence

from .journal import Result

LONGEST_DETAIL = 160


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Nothing, if there are no rows."""
    lines = [*map(_row, rows)]
    head = [f"### {title}", "", _row(header), "|" + "---|" * len(header)]
    return "\n".join([*head, *lines, "", ""]) if lines else ""


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "-"


def detail(result: Result) -> str:
    return "; ".join(result["messages"])[:LONGEST_DETAIL]


def _row(cells: Sequence[object]) -> str:
    texts = (" ".join(str(cell).split()).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(texts)} |"
