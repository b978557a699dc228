"""Rewrites that preserve behaviour, in the libraries of the mutants."""

from collections import Counter

from ..cases import Case, load_cases
from ..checking import check_behaviour
from ..journal import ERROR, Result
from ..markdown import detail, share, table
from ..mutations import same_syntax
from ..options import Options
from ..processes import BenchmarkError

PASSED, UNCOMPARED = "passed", "passed with no compared call"
HEADER = ["Seed", "Passed on compared calls", "Blocked", "Inconclusive", "Not compared", "Errors"]


def measure(options: Options) -> str:
    cases = options.chosen(load_cases("rewrites", "pass"))
    for case in cases:
        if not changes_syntax(case):
            raise BenchmarkError(f"{case.id} leaves the syntax tree as it was")
    judged = check_behaviour(options, "rewrites", cases)

    def row(seed: int) -> list[object]:
        count = Counter(outcome(result) for _, result in judged if result["seed"] == seed)
        others = (count[kind] for kind in ("block", "inconclusive", UNCOMPARED, ERROR))
        return [seed, share(count[PASSED], len(cases)), *others]

    wrong = (
        (case.id, result["seed"], outcome(result), detail(result))
        for case, result in judged
        if outcome(result) != PASSED
    )
    return table("Rewrites", HEADER, map(row, options.seeds if cases else [])) + table(
        "Rewrites not passed", ["Case", "Seed", "Outcome", "Detail"], wrong
    )


def outcome(result: Result) -> str:
    if result["verdict"] != "pass":
        return result["verdict"]
    return PASSED if result["compared"] else UNCOMPARED


def changes_syntax(case: Case) -> bool:
    return any(
        not same_syntax(case.library.release.text(path), text)
        for path, text in case.changes().items()
    )
