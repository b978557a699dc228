"""Mutants that survive the suites of three more libraries."""

from collections import Counter

from ..cases import Case, load_cases
from ..checking import check_behaviour
from ..journal import ERROR, Result
from ..markdown import detail, share, table
from ..options import Options
from ..survivors import regenerate

COUNTED = ("caught", "inconclusive", "missed", "equivalent", ERROR)
HEADER = [
    *("Library", "Seed", "Mutants", "Caught", "Inconclusive", "Missed", "Equivalent", "Errors"),
    "Caught, of the non-equivalent",
]
Judged = list[tuple[Case, Result]]


def measure(options: Options) -> str:
    if options.regenerate:
        regenerate(options.jobs)
    judged = check_behaviour(options, "mutants", options.chosen(load_cases("mutants", "block")))
    left = (
        (case.id, result["seed"], outcome(case, result), case.equivalent or _why(case, result))
        for case, result in judged
        if outcome(case, result) != "caught"
    )
    return (
        _totals("Surviving mutants", [pair for pair in judged if not pair[0].tuning])
        + _totals("Surviving mutants, tuning set", [pair for pair in judged if pair[0].tuning])
        + table("Mutants not caught", ["Case", "Seed", "Outcome", "Detail"], left)
    )


def outcome(case: Case, result: Result) -> str:
    if case.equivalent:
        # Either the label or the block is wrong, and neither may raise the rate.
        return "equivalent, yet blocked" if result["verdict"] == "block" else "equivalent"
    return {"block": "caught", "pass": "missed"}.get(result["verdict"]) or result["verdict"]


def _why(case: Case, result: Result) -> str:
    edit = case.edits[0]
    return detail(result) or f"{edit.path}:{edit.line}"


def _totals(title: str, judged: Judged) -> str:
    def row(name: str, seed: int, group: Judged) -> list[object]:
        count = Counter(outcome(*pair).partition(",")[0] for pair in group)
        rate = share(count["caught"], len(group) - count["equivalent"])
        return [name, seed, len(group), *(count[kind] for kind in COUNTED), rate]

    rows = []
    for seed in dict.fromkeys(result["seed"] for _, result in judged):
        seeded = [pair for pair in judged if pair[1]["seed"] == seed]
        for library in dict.fromkeys(case.library for case, _ in seeded):
            group = [pair for pair in seeded if pair[0].library == library]
            rows.append(row(str(library.release), seed, group))
        rows.append(row("**All**", seed, seeded))
    return table(title, HEADER, rows)
