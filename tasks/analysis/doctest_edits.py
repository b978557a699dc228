"""Finds the doctests outside the test files that a patch edits, and moves them between sides."""

import base64
from posixpath import dirname

from patchgate.containers.guest.testing.ids import files_of
from patchgate.containers.protocol.source import RestoreDoctests
from patchgate.core.patch.tree import Changes, File
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.context.gate_context import GateContext

PROMPT = b">>>"


def give_doctests(context: GateContext, path: str, giver: File, taker: File) -> File | None:
    """Return `taker` with the doctests of `giver`, or None if it has those already.

    A text file is taken over whole, but source gets only the docstrings.
    """
    if PROMPT not in giver.data or giver == taker:
        return None
    if not path.endswith(".py"):
        return giver
    old, new = (base64.b64encode(file.data).decode() for file in (giver, taker))
    merged = context.candidate.read(RestoreDoctests(old=old, new=new))
    return File(base64.b64decode(merged), taker.mode) if merged else None


def give_new_doctests_to_base(context: GateContext) -> Changes:
    """Return the base's files with the patch's doctests, in the kinds of file that the suite runs.

    A module that gains its first example has no test on the base, so its neighbours decide for it.
    """
    base, is_test = context.base.tree, context.base.layout.is_test
    edited = {
        path: new
        for path, new in context.patch.changes.items()
        if new and PROMPT in new.data and path in base and not is_test(path)
    }
    if not edited:
        return {}
    run = set(files_of(get_base_suite(context).outcomes))
    folders = {dirname(path) for path in run if path.endswith(".py") and not is_test(path)}
    first = (path for path in edited if path.endswith(".py") and PROMPT not in base[path].data)
    run.update(path for path in first if dirname(path) in folders)
    return {
        path: file
        for path, new in edited.items()
        if path in run
        if (file := give_doctests(context, path, new, base[path]))
    }
