"""Says why no test passed, and what to do about it."""

import re
from collections import Counter

from patchgate.core.models.evidence import Gap
from patchgate.tasks.analysis.testrun.result import FAILING, TestRun
from patchgate.tasks.gates.suite.findings import quote_failure

REFUSED_BY_SERVICE = {
    "postgresql": re.compile(r"port 5432 failed|\.s\.PGSQL\.|', 5432\)"),
    "redis": re.compile(r"connecting to [\w.]+:6379\b"),
}
ADD_WHAT_THEY_NEED = (
    "Add what the tests need with --with, environment.requirements or environment.variables."
)


def explain_lack_of_passes(run: TestRun) -> Gap:
    cause = "No test passed, so the suite says nothing of the patch."
    messages = Counter(filter(None, (quote_failure(run, t) for t in run.tests_that(FAILING))))
    if not messages:
        return Gap(cause=cause, remedy=ADD_WHAT_THEY_NEED)
    [(commonest, _)] = messages.most_common(1)
    remedies = (
        f'The tests need a server. Set environment.services = ["{service}"].'
        for service, refusal in REFUSED_BY_SERVICE.items()
        if refusal.search(commonest)
    )
    return Gap(
        cause=f"{cause} The commonest failure is this{commonest}",
        remedy=next(remedies, ADD_WHAT_THEY_NEED),
    )
