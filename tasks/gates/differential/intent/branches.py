"""Tells whether a difference is a tested one, though it takes a path that no test does."""

from patchgate.tasks.gates.differential.comparing.demotion import BUG_ERRORS
from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.comparing.turns import ACCEPTS
from patchgate.tasks.gates.differential.replaying.paths import select_new_lines, symbols_on
from patchgate.tasks.gates.differential.searching.tally import Tally


def accounts_for(
    tested: DifferenceKind, kind: DifferenceKind, tally: Tally, known: set[str]
) -> bool:
    """Tell whether the tested change explains a difference that takes other branches too.

    `known` holds the branches that a test of either side takes, or that are seen to do no harm.
    """
    # A fix for a crash covers the other inputs that crashed alike.
    error = kind.detail.partition(" ")[0]
    if error in BUG_ERRORS and kind.turn == ACCEPTS and tested.detail == kind.detail:
        return True
    # A call may also run branches that do no harm in other calls, as for the items around it.
    # If they ever do harm without the tested path, that is a difference of another kind.
    agreeing = tally.agreeing_paths
    harmless = (path for path in agreeing[kind.entry] if not tested.branches <= path)
    accounted_for = tested.branches.union(*harmless)
    # A caller may have failed on the base before it got as far as the base's own lines here.
    new_lines = select_new_lines(kind.branches)
    is_same_fix = kind.turn == ACCEPTS and bool(error) and tested.detail == kind.detail
    if is_same_fix and new_lines and new_lines <= accounted_for:
        return True
    shared = tested.branches & kind.branches
    is_on_new_ground = any(_is_new_ground(branch, tally) for branch in shared)
    if is_on_new_ground and (is_same_fix or new_lines <= known):
        return True
    # If the tested path always differs, so must any call that takes it, as one for many items.
    always_differs = not any(tested.branches <= path for path in agreeing[tested.entry])
    if always_differs and tested.branches <= kind.branches:
        return True
    # The test's input may hold more than the change needs, so a part of its path is enough.
    paths = (tested.branches, *(seen.branches for seen in tally.examples))
    has_the_cause = any(path and path <= shared for path in paths)
    is_like_the_test = not kind.turn or (kind.turn == tested.turn and not kind.detail)
    return has_the_cause and is_like_the_test and kind.branches <= accounted_for


def _is_new_ground(branch: str, tally: Tally) -> bool:
    """Tell whether the sides differ on every call that takes it, and no old test does.

    The old result of such a call is no standard, whichever known way it goes on from there.
    """
    is_well_known = symbols_on(frozenset([branch])) <= tally.ordinary_functions
    return is_well_known and branch not in tally.ordinary_branches
