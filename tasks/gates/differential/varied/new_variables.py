"""Finds the environment variables that a patch reads for the first time, and tests."""

import re

from patchgate.containers.guest.testing.ids import files_of
from patchgate.tasks.analysis.slice import list_changed_sources
from patchgate.tasks.analysis.variants.edits import Edit
from patchgate.tasks.gates.differential.searching.session import Session

READ_VARIABLE = re.compile(r"""\b(?:environ(?:\.get\(|\[)|getenv\()\s*["'](\w+)["']""")


def list_new_variables(session: Session) -> list[str]:
    """The base's source never names one, and a file with a declaring test does."""
    old, new = session.context.base.tree, session.context.candidate.tree
    sources = map(new.escaped_text, list_changed_sources(session.context))
    tests = files_of(session.patch_tests.declaring)
    return [
        name
        for name in sorted({name for source in sources for name in READ_VARIABLE.findall(source)})
        if any(name in new.escaped_text(path) for path in tests)
        if not any(name.encode() in old[path].data for path in session.slice.base.modules)
    ]


def sets_only_one_of(variables: list[str], edit: Edit) -> bool:
    """The edit may set it itself, or alter the test's own line that does."""
    setting = (rf"(setenv\(|environ\[)['\"]{name}['\"]" for name in variables)
    is_in_the_test = any(re.search(pattern, edit.shown) for pattern in setting)
    is_by_the_edit = not edit.environment.keys().isdisjoint(variables)
    return not edit.is_pair and (is_in_the_test or is_by_the_edit)
