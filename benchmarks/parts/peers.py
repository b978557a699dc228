"""Other tools on the library patches. Any flag counts, whether or not it names the fault."""

from collections.abc import Callable
from itertools import product

from .. import diff_cover, selfsame
from ..cases import Case, load_cases
from ..checkouts import Checkout, checkout
from ..journal import ERROR, Journal, Result, in_parallel
from ..markdown import detail, share, table
from ..options import Options

PEERS: dict[str, tuple[tuple[str, ...], Callable[[Checkout, Case], Result]]] = {
    "diff-cover": (diff_cover.TOOLS, diff_cover.diff_cover),
    "Selfsame replay": (selfsame.TOOLS, selfsame.replay),
    "Selfsame fuzz": (selfsame.TOOLS, selfsame.fuzz),
}
ROWS = {name: [name] for name in PEERS} | {"Selfsame, either": ["Selfsame replay", "Selfsame fuzz"]}
WORDS = {"block": "flagged", "pass": "passed", ERROR: "could not run"}


def measure(options: Options) -> str:
    cases, journal = options.chosen(load_cases("libraries")), Journal(options.out, "peers")

    def judge(work: tuple[str, Case]) -> Result:
        peer, case = work
        return journal.result(lambda: _run(peer, case), case=case.id, peer=peer, patch=case.digest)

    results = in_parallel(options.jobs, judge, product(PEERS, cases))
    verdicts = {(result["peer"], result["case"]): result["verdict"] for result in results}

    def row(name: str) -> list[object]:
        said = {case: {verdicts[peer, case.id] for peer in ROWS[name]} for case in cases}
        flags = (
            ["block" in said[case] for case in cases if case.expect == expect]
            for expect in ("block", "pass")
        )
        unrun = sum(words == {ERROR} for words in said.values())
        return [name, *(share(sum(flagged), len(flagged)) for flagged in flags), unrun]

    header = ["Tool", "Bad patches flagged", "Harmless patches flagged", "Could not run"]
    each = ([c.id, c.expect, *(WORDS[verdicts[peer, c.id]] for peer in PEERS)] for c in cases)
    failed = ((r["case"], r["peer"], detail(r)) for r in results if r["verdict"] == ERROR)
    return (
        table("Peers", header, map(row, ROWS if cases else []))
        + table("Peers, case by case", ["Case", "Right verdict", *PEERS], each)
        + table("What peers could not run", ["Case", "Tool", "Cause"], failed)
    )


def _run(peer: str, case: Case) -> Result:
    tools, judge = PEERS[peer]
    with checkout(case.library, tools) as place:
        return judge(place, case)
