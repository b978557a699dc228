"""What each of the search's moves is worth, measured by switching it off.

Every bug is searched once per seed with all moves on, while a tracer notes which moves made the
case that found it, and that case's ancestors. Each move is then switched off in turn, and the
searches that used it are run again. The other searches found their bugs without it.
"""

import inspect
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import median
from typing import Any
from unittest.mock import patch

from patchgate.tasks.analysis.inputs import (
    call_moves,
    characters,
    collection_moves,
    constants,
    mutation,
    number_moves,
    sequence_moves,
    text_moves,
    values,
)
from patchgate.tasks.analysis.inputs.moves import Chance, MoveTable
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.steering import Steering

from ..journal import Journal, Result
from ..markdown import share, table
from ..options import Options
from ..search_bugs import Bug, load_bugs, open_searcher

BUDGET = 2000
"""This is what each change gets by default in a patch with nine changes."""
MODULES = (
    number_moves,
    text_moves,
    characters,
    constants,
    collection_moves,
    values,
    call_moves,
    sequence_moves,
    mutation,
)
FOUND, MISSED = "found", "missed"


class Tracer(ExitStack):
    """Wraps every move, so that it can be switched off and so that its use is noted."""

    def __init__(self) -> None:
        super().__init__()
        self.moves: dict[str, None] = {}
        """The names of all the moves, in order."""
        self._switched_off = ""
        self._used: list[str] = []
        self._ancestry: dict[int, tuple[Case, set[str]]] = {}
        for module in MODULES:
            for name, value in vars(module).items():
                if isinstance(value, Chance):
                    self._wrap_chance(module, name, value)
                elif isinstance(value, MoveTable):
                    for move in value.moves:
                        self._replace(move, "functions", [*map(self._wrap_move, move.functions)])
        for name, method in inspect.getmembers(Steering, inspect.isfunction):
            if name.startswith("_try_"):
                self._replace(Steering, name, self._wrap_planned_move(method))
            elif name.startswith("plan_"):
                self._replace(Steering, name, self._wrap_plan(method))
        self._wrap_mutator()

    def begin_search(self, switched_off: str) -> None:
        self._switched_off = switched_off
        self._used.clear()
        self._ancestry.clear()

    def list_moves_behind(self, case: Case) -> set[str]:
        return self._ancestry[id(case)][1] if id(case) in self._ancestry else set()

    def _replace(self, owner: object, name: str, new: object) -> None:
        self.enter_context(patch.object(owner, name, new))

    def _register(self, name: str) -> str:
        name = name.lower().strip("_").replace("_", "-")
        self.moves[name] = None
        return name

    def _note_case(self, case: Case, first_move: int, parent: Case = ()) -> None:
        # The case is stored too, so that no later one can get its id.
        moves = self.list_moves_behind(parent).union(self._used[first_move:])
        self._ancestry.setdefault(id(case), (case, moves))

    def _wrap_chance(self, module: object, constant: str, chance: Chance) -> None:
        name, tracer = self._register(constant), self

        class TracedChance(Chance):
            def happens(self, random: Random, at_least: float = 0) -> bool:
                if not super().happens(random, at_least) or name == tracer._switched_off:
                    return False
                tracer._used.append(name)
                return True

        self._replace(module, constant, TracedChance(chance.probability))

    def _wrap_move(self, function: Callable[..., Any]) -> Callable[..., Any]:
        name = self._register(function.__name__)

        def traced(*arguments: Any) -> Any:
            result = None if name == self._switched_off else function(*arguments)
            if result is not None:
                self._used.append(name)
            return result

        return traced

    def _wrap_planned_move(self, method: Callable[..., Iterator[Case]]) -> Callable[..., Any]:
        name = self._register(method.__name__)

        def traced(*arguments: Any) -> Iterator[Case]:
            for case in () if name == self._switched_off else method(*arguments):
                self._used.append(name)
                yield case

        return traced

    def _wrap_plan(self, method: Callable[..., Iterator[Case]]) -> Callable[..., Any]:
        def traced(steering: Steering, start: Start, *arguments: Any) -> Iterator[Case]:
            first_move = len(self._used)
            for case in method(steering, start, *arguments):
                self._note_case(case, first_move, parent=start.case)
                yield case
                first_move = len(self._used)

        return traced

    def _wrap_mutator(self) -> None:
        mutate, invent_call = mutation.Mutator.mutate, mutation.Mutator.invent_call

        def traced_mutate(mutator: mutation.Mutator, start: Start) -> mutation.Mutation:
            first_move = len(self._used)
            result = mutate(mutator, start)
            self._note_case(result.case, first_move, parent=start.case)
            return result

        def traced_invent_call(*arguments: Any) -> Case:
            first_move = len(self._used)
            case = invent_call(*arguments)
            self._note_case(case, first_move)
            return case

        self._replace(mutation.Mutator, "mutate", traced_mutate)
        self._replace(mutation.Mutator, "invent_call", traced_invent_call)


def measure(options: Options) -> str:
    """`--match` chooses the moves to switch off."""
    bugs = {bug.module: bug for bug in load_bugs()}
    journal = Journal(options.out, "search-moves")
    with Tracer() as tracer:
        moves = list(filter(options.wants, tracer.moves))
        if not moves:
            return ""
        with (
            tempfile.TemporaryDirectory() as folder,
            open_searcher([*bugs.values()], Path(folder), options.sandbox) as searcher,
        ):

            def search(bug: Bug, seed: int, without: str) -> Result:
                def run() -> Result:
                    tracer.begin_search(without)
                    found = searcher.search(bug, seed, BUDGET)
                    if found is None:
                        return {"verdict": MISSED, "moves": []}
                    used = sorted(tracer.list_moves_behind(found.case))
                    return {"verdict": FOUND, "cases": found.cases_run, "moves": used}

                return journal.result(
                    run, bug=bug.module, seed=seed, without=without, sandbox=options.sandbox
                )

            usual = [search(bug, seed, "") for bug in bugs.values() for seed in options.seeds]
            rows = []
            for move in moves:
                using = [result for result in usual if move in result["moves"]]
                again = [search(bugs[result["bug"]], result["seed"], move) for result in using]
                rows.append(_summarise_move(move, using, again))
    kinds = dict.fromkeys(bug.kind for bug in bugs.values())
    by_kind = (
        _summarise_kind(kind, [result for result in usual if bugs[result["bug"]].kind == kind])
        for kind in kinds
    )
    return table(
        "The search on small bugs",
        ["Kind", "Searches that found the bug", "Median cases"],
        [*by_kind, _summarise_kind("all", usual)],
    ) + table(
        "The search without each move",
        ["Move", "Finds that used it", "Lost without it", "Median cases with", "Without", "Lost"],
        rows,
    )


def _summarise_kind(kind: str, results: list[Result]) -> list[object]:
    found = sum(result["verdict"] == FOUND for result in results)
    return [kind, share(found, len(results)), _format_median_cases(results)]


def _summarise_move(move: str, using: list[Result], again: list[Result]) -> list[object]:
    lost = [result["bug"] for result in again if result["verdict"] != FOUND]
    medians = (_format_median_cases(using), _format_median_cases(again))
    return [move, len(using), len(lost), *medians, ", ".join(dict.fromkeys(lost))]


def _format_median_cases(results: list[Result]) -> str:
    """A search that missed its bug counts as longer than any that found it."""
    if not results:
        return "-"
    middle = median(result.get("cases", float("inf")) for result in results)
    return "missed" if middle == float("inf") else f"{middle:.0f}"
