"""The parts that a Markdown view is made of."""

from collections.abc import Iterable, Mapping, Sequence

from patchgate.core.models.evidence import Gap
from patchgate.tasks.report.views.quoting import in_cell, prose, within

NAME_WIDTH = 200
VALUE_WIDTH = 300
LINE_WIDTH = 600


def joined(sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"


def bullets(items: Sequence[str], total: int) -> str:
    rest = [f"and {total - len(items):,} more in the JSON report"] if total > len(items) else []
    return "\n".join(f"- {item}" for item in (*items, *rest))


def nested(*lines: str) -> str:
    """An empty item would underline the one above it, as a heading."""
    return "\n  - ".join(filter(None, lines))


def gap_section(gaps: Sequence[Gap]) -> str:
    items = (nested(prose(g.cause, LINE_WIDTH), prose(g.remedy, LINE_WIDTH)) for g in gaps)
    return f"### Could not judge\n\n{bullets(within(8000, items), len(gaps))}" if gaps else ""


def table(rows: Sequence[Mapping[str, str]], budget: int) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    if not rows:
        return ""
    lines = (line(in_cell(prose(text, VALUE_WIDTH)) for text in row.values()) for row in rows)
    shown = within(budget, lines)
    text = "\n".join([line(map(str.capitalize, rows[0])), "|---" * len(rows[0]) + "|", *shown])
    hidden = len(rows) - len(shown)
    return f"{text}\n\nAnd {hidden:,} more in the JSON report." if hidden else text


def folded(summary: str, parts: Sequence[str]) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])
