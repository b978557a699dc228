"""The parts that a Markdown view is made of."""

from collections.abc import Iterable, Mapping, Sequence

from patchgate.core.models.evidence import Gap
from patchgate.tasks.report.views.quoting import escape_pipes, quote_prose, take_fitting

NAME_WIDTH = 200
VALUE_WIDTH = 300
LINE_WIDTH = 600
GAPS_BYTES = 8000


def join_parts(sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"


def render_bullets(items: Sequence[str], total: int) -> str:
    """Render a list, and say how many of the `total` items it leaves out."""
    rest = [f"and {total - len(items):,} more in the JSON report"] if total > len(items) else []
    return "\n".join(f"- {item}" for item in (*items, *rest))


def render_nested(*lines: str) -> str:
    """Put the later lines under the first. An empty item would make a heading of the one above."""
    return "\n  - ".join(filter(None, lines))


def render_gaps(gaps: Sequence[Gap]) -> str:
    items = (
        render_nested(quote_prose(g.cause, LINE_WIDTH), quote_prose(g.remedy, LINE_WIDTH))
        for g in gaps
    )
    return (
        f"### Could not judge\n\n{render_bullets(take_fitting(GAPS_BYTES, items), len(gaps))}"
        if gaps
        else ""
    )


def render_table(rows: Sequence[Mapping[str, str]], budget: int) -> str:
    """Render as many rows as fit in `budget` bytes, and say how many are left out."""

    def render_row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    if not rows:
        return ""
    lines = (
        render_row(escape_pipes(quote_prose(text, VALUE_WIDTH)) for text in row.values())
        for row in rows
    )
    shown = take_fitting(budget, lines)
    text = "\n".join(
        [render_row(map(str.capitalize, rows[0])), "|---" * len(rows[0]) + "|", *shown]
    )
    hidden = len(rows) - len(shown)
    return f"{text}\n\nAnd {hidden:,} more in the JSON report." if hidden else text


def render_folded(summary: str, parts: Sequence[str]) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])
