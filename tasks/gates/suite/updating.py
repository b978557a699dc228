"""Updates the base's tests for what a patch may change freely: private names and its version."""

import re

from patchgate.core.patch.tree import Changes, File
from patchgate.tasks.analysis.own_version import find_version_bumps
from patchgate.tasks.analysis.slice import get_slice, list_changed_sources
from patchgate.tasks.analysis.slice.project import looks_private
from patchgate.tasks.analysis.slice.renames import find_renames
from patchgate.tasks.context.gate_context import GateContext

QUOTED = re.compile(r""""[^"\n]*"|'[^'\n]*'""")


def update_old_tests(context: GateContext, old_files: Changes) -> dict[str, File | None]:
    """Return the base's test files with the new private names and the new version number."""
    names = _find_private_renames(context)
    bumps = find_version_bumps(context.base.tree, context.candidate.tree, context.patch.changes)
    updated = dict(old_files)
    for path, file in old_files.items():
        if file and path.endswith(".py") and context.base.layout.is_test(path):
            text = file.data.decode(errors="surrogateescape")
            text = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)
            for bump in bumps:
                text = QUOTED.sub(lambda quoted, bump=bump: bump.apply_to(quoted[0]), text)
            updated[path] = File(text.encode(errors="surrogateescape"), file.mode)
    return updated


def _find_private_renames(context: GateContext) -> dict[str, str]:
    """A name that the source still defines somewhere is left, since a test may mean that one."""
    if not list_changed_sources(context):
        return {}
    patch_slice = get_slice(context)
    still_defined = {symbol.member for symbol in patch_slice.candidate.symbols()}
    renames = find_renames(patch_slice.changes, context.base.tree, context.candidate.tree)
    return {
        rename.old.member: rename.new.member
        for rename in renames
        if looks_private(rename.old.member) and rename.old.member not in still_defined
    }
