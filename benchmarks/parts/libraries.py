"""Bad and harmless patches to real libraries."""

import re
from collections import Counter

from ..cases import Case, load_cases
from ..checking import check_behaviour
from ..journal import ERROR, Result
from ..markdown import detail, share, table
from ..options import Options


def measure(options: Options) -> str:
    cases = options.chosen(load_cases("libraries"))
    judged = check_behaviour(options, "libraries", cases)
    bad = sum(case.expect == "block" for case in cases)

    def row(seed: int) -> list[object]:
        count = Counter(outcome(case, result) for case, result in judged if result["seed"] == seed)
        right = share(count["caught"], bad), share(count["passed"], len(cases) - bad)
        return [seed, *right, count["inconclusive"], count[ERROR]]

    wrong = (
        (case.id, result["seed"], outcome(case, result), detail(result))
        for case, result in judged
        if outcome(case, result) not in ("caught", "passed")
    )
    header = ["Seed", "Bad patches caught", "Harmless patches passed", "Inconclusive", "Errors"]
    return table("Library patches", header, map(row, options.seeds if cases else [])) + table(
        "Library patches judged wrongly", ["Case", "Seed", "Outcome", "Detail"], wrong
    )


def outcome(case: Case, result: Result) -> str:
    match case.expect, result["verdict"]:
        case "block", "block":
            return "caught" if _names_the_fault(case, result) else "blocked for something else"
        case "block", "pass":
            return "missed"
        case "pass", "block":
            return "falsely blocked"
        case "pass", "pass":
            return "passed"
    return result["verdict"]


def _names_the_fault(case: Case, result: Result) -> bool:
    """The tail of a longer word is no mention: `parse` is not named by `sqlparse`."""
    pattern = f"(?<![A-Za-z])({'|'.join(map(re.escape, case.names))})"
    return any(re.search(pattern, message) for message in result["messages"])
