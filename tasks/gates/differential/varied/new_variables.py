"""Finds the environment variables that a patch reads for the first time, and tests."""

import re

from patchgate.containers.guest.testing.ids import files_of
from patchgate.tasks.analysis.inputs.constants import list_new_texts
from patchgate.tasks.gates.differential.searching.session import Session

VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


def list_new_variables(session: Session) -> list[str]:
    """The base's source never names one, and a file with a declaring test does."""
    old, new = session.context.base.tree, session.context.candidate.tree
    tests = files_of(session.patch_tests.declaring)
    return [
        name
        for name in filter(VARIABLE.fullmatch, list_new_texts(session.slice))
        if any(name in new.escaped_text(path) for path in tests)
        if not any(name.encode() in old[path].data for path in session.slice.base.modules)
    ]
