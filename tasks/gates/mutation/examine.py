"""Seeds faults into the changed functions, and judges the tests by what they notice."""

from collections import Counter
from collections.abc import Iterator

from patchgate.core.models.evidence import Evidence, Finding, finding_id, skipped
from patchgate.core.text import format_count
from patchgate.tasks.analysis.faults.seeding import (
    SeededFault,
    choose_faults,
    get_faults,
    take_turns,
)
from patchgate.tasks.analysis.faults.trials import Fate, survives_on_disk, try_faults
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.project import is_dunder, looks_private
from patchgate.tasks.analysis.testrun import TestRun, get_candidate_suite
from patchgate.tasks.analysis.testrun.command import is_custom_command
from patchgate.tasks.analysis.testrun.result import PASSING
from patchgate.tasks.analysis.testrun.shared import list_changed_python
from patchgate.tasks.analysis.touched_tests import find_touched_tests
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.mutation.examples import ExampleFinder
from patchgate.tasks.gates.mutation.lookups import find_lookups

GATE_NAME = "mutation"
MAX_FAULTS = 24
MAX_TESTS_PER_FAULT = 40
"""If more tests reach a fault, some of them are run, and it cannot be said to have survived."""
MAX_NOTES = 3
MAX_SURVIVORS_EXAMINED = 8
MAX_TRIED_ON_DISK = 6
MIN_FAULTS_WITHOUT_A_RESULT = 2
MIN_SECONDS = 10
"""The faults may take as long as the suite did, or this long if that is more."""


def examine(context: GateContext) -> Evidence:
    if is_custom_command(context.settings.suite.command):
        return skipped("a custom test command cannot run single tests")
    if not list_changed_python(context):
        return skipped("no Python source changed")
    findings = list(find_lookups(context))
    if not get_faults(context):
        return Evidence(findings=findings) if findings else skipped("no changed line takes a fault")
    suite = get_candidate_suite(context)
    if suite.ending:
        return skipped("the suite did not run to its end")
    evidence = Trial(context, suite).run()
    if findings:
        return evidence.model_copy(
            update={"findings": findings + evidence.findings, "skipped": False}
        )
    return evidence


class Trial:
    def __init__(self, context: GateContext, suite: TestRun) -> None:
        self._context = context
        self._suite = suite
        self._touched = set(find_touched_tests(context))
        self._reaching = {
            fault: tests
            for faults in get_faults(context).values()
            for fault in faults
            if (tests := self._list_reaching(fault))
        }
        self._by_change = {
            change: reached
            for change, faults in get_faults(context).items()
            if (reached := [fault for fault in faults if fault in self._reaching])
        }
        self._fates: dict[SeededFault, Fate] = {}
        self._examples = ExampleFinder(context)

    def run(self) -> Evidence:
        if not self._by_change:
            return skipped("no passing test runs a changed line that takes a fault")
        new_first = sorted(self._by_change, key=lambda change: not self._is_new_code(change))
        chosen = take_turns([choose_faults(self._by_change[change]) for change in new_first])
        self._try(chosen[: max(MAX_FAULTS, len(new_first))])
        unchecked = [change for change in new_first if self._is_unchecked(change)]
        try:
            findings = [*map(self._report_unchecked, unchecked), *self._note_survivors(unchecked)]
        finally:
            self._examples.close()
        counts = Counter(self._fates.values())
        noticed, untried = counts["noticed"] + counts["crashed"], counts["untried"]
        tried = noticed + counts["survived"]
        return Evidence(
            summary=f"the tests notice {noticed} of {format_count(tried, 'seeded fault')}"
            if tried
            else "no seeded fault could be tried",
            skipped=not (tried or findings),
            findings=findings,
            not_judged=[f"{format_count(untried, 'seeded fault')} met only some of the tests"]
            if untried and not tried
            else [],
            rows=[self._make_row(fault, fate) for fault, fate in self._fates.items()],
        )

    def _list_reaching(self, fault: SeededFault) -> list[str]:
        """Return the passing tests that run its statement, the patch's own and quick ones first."""
        suite = self._suite
        covering = suite.tests_covering(fault.function.path, fault.line, fault.facts["end"])
        passing = [test for test in covering if suite.outcomes[test] in PASSING]
        # The functions take turns, since the rows of one table tend to notice the same faults.
        rows: Counter[str] = Counter()
        turn = {}
        for test in passing:
            rows[function := suite.get_function(test)] += 1
            turn[test] = rows[function]
        return sorted(
            passing, key=lambda t: (suite.slow_tests.get(t, 0), not self._is_touched(t), turn[t])
        )

    def _is_touched(self, test: str) -> bool:
        return self._suite.get_function(test) in self._touched

    def _try(self, faults: list[SeededFault]) -> None:
        tests = {fault: self._reaching[fault][:MAX_TESTS_PER_FAULT] for fault in faults}
        seconds = min(
            max(MIN_SECONDS, self._suite.seconds), self._context.time_limit.seconds_left / 2
        )
        for fault, fate in try_faults(self._context, self._suite, tests, seconds).items():
            has_met_all = len(tests[fault]) == len(self._reaching[fault])
            self._fates[fault] = "untried" if fate == "survived" and not has_met_all else fate

    def _is_new_code(self, change: Change) -> bool:
        """That is a new function or a new way out of an old one, which the patch's tests run.

        How well the old tests check a rewrite is not the patch's doing, and the differential gate
        judges that.
        """
        faults = self._by_change[change]
        if not any(self._is_touched(test) for fault in faults for test in self._reaching[fault]):
            return change.old is None and not looks_private(change.symbol.name)
        return change.old is None or (
            not change.removed[1:] and any(fault.spoils_result for fault in faults)
        )

    def _is_unchecked(self, change: Change) -> bool:
        """Tell whether it is new code in which the tests notice no fault at all."""
        faults = self._by_change[change]
        fates = [self._fates[fault] for fault in faults if fault in self._fates]
        if not self._is_new_code(change) or {"noticed", "untried"}.intersection(fates):
            return False
        if not fates or set(fates) == {"crashed"}:
            return False
        spoiling = [fault for fault in faults if fault.spoils_result]
        if not spoiling:
            # It acts on something. Only a public function's effect is surely worth a test.
            name = change.symbol.name
            is_public = not (looks_private(name) or is_dunder(change.symbol.member))
            if not is_public or fates.count("survived") < MIN_FAULTS_WITHOUT_A_RESULT:
                return False
        # A block must be sure, so the remaining faults are tried too, and then tried for real.
        if rest := [fault for fault in faults if fault not in self._fates][:MAX_FAULTS]:
            self._try(rest)
        if any(self._fates.get(fault) in ("noticed", "untried") for fault in faults):
            return False
        open_faults = [
            f for f in spoiling or faults if self._fates.get(f) in ("survived", "unreached")
        ]
        for fault in open_faults[:MAX_TRIED_ON_DISK]:
            survives = survives_on_disk(self._context, self._suite, fault, self._reaching[fault])
            self._fates[fault] = "survived" if survives else "noticed"
            if not survives:
                return False
        return bool(open_faults)

    def _list_survivors(self, change: Change) -> list[SeededFault]:
        return [fault for fault in self._by_change[change] if self._fates.get(fault) == "survived"]

    def _report_unchecked(self, change: Change) -> Finding:
        survivors = self._list_survivors(change)
        fault = next((fault for fault in survivors if fault.spoils_result), survivors[0])
        function, tests = fault.function, self._reaching[fault]
        more = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
        return Finding(
            id=finding_id(GATE_NAME, function.key, [one.digest for one in change.added]),
            kind="unchecked",
            message=f"no test checks what the new code in {function.name} does: "
            f"{tests[0]}{more} still {'pass' if more else 'passes'} if {fault.description}",
            path=function.path,
            line=fault.line,
            symbol=function.name,
            example=self._examples.find(fault),
        )

    def _note_survivors(self, unchecked: list[Change]) -> Iterator[Finding]:
        """A survivor that no input tells apart may change nothing, so it is not worth a note."""
        groups = [self._list_survivors(one) for one in self._by_change if one not in unchecked]
        lines: set[tuple[str, int]] = set()
        for fault in take_turns(groups)[:MAX_SURVIVORS_EXAMINED]:
            place = (fault.function.path, fault.line)
            if (
                len(lines) < MAX_NOTES
                and place not in lines
                and (seen := self._examples.find(fault))
            ):
                lines.add(place)
                yield Finding(
                    id=finding_id(GATE_NAME, fault.function.key, fault.description),
                    kind="survivor",
                    blocking=False,
                    message=f"no test notices if {fault.description}: {seen.describe()}",
                    path=fault.function.path,
                    line=fault.line,
                    symbol=fault.function.name,
                    example=seen,
                )

    def _make_row(self, fault: SeededFault, fate: Fate) -> dict[str, object]:
        return {
            "path": fault.function.path,
            "symbol": fault.function.name,
            "line": fault.line,
            "fault": fault.description,
            "tests": len(self._reaching[fault]),
            "fate": fate,
        }
