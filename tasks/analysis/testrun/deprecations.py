"""Finds deprecations that keep a suite from loading in a project where warnings are errors.

A project without a lock file meets newer releases of its dependencies than it was written for.
"""

import re

from patchgate.tasks.analysis.testrun.result import TestRun

MAX_TOLERATED = 4
# A filter's message ends at a colon.
RAISED = re.compile(r"(?:Deprecat\w*|Future|RemovedIn\w*)Warning: (\w[^:\n]{0,79})")


def find_deprecation(run: TestRun) -> str | None:
    """Return the start of the message of a deprecation that stopped the tests from loading."""
    texts = [run.messages.get(path, "") for path in run.uncollected]
    if not run.outcomes:
        texts.append(run.ending or "")
    found = RAISED.search("\n".join(texts))
    return found[1].strip() if found else None


def make_ignore_options(messages: list[str]) -> list[str]:
    """Return the pytest options that ignore warnings with these messages."""
    return [f"-Wignore:{message}" for message in messages]
