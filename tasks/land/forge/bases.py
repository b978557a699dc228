"""Finds the branches on a forge for which a verdict holds."""

from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.models.report import BaseReport
from patchgate.tasks.land.forge.branch_names import guess_branches, is_branch_name
from patchgate.tasks.land.forge.rest import Rest


def find_base_branches(
    forge: Rest, base: BaseReport | None, into: str | None, others: list[str], is_pass: bool
) -> list[str]:
    """Return the branches whose tip is the commit that the run was judged against.

    The commit decides, because a local name proves nothing about the forge's branch. `into` is
    the branch that the user named. Without it, the run's own name for its base is tried, and
    `others`. A verdict other than a pass lets nothing merge, so it still goes to a branch that has
    moved on.
    """
    if into is not None and not is_branch_name(into):
        raise UsageError("bad-branch", f"{into!r} is not a branch.", "Correct --into.")
    commit = base.commit if base else None
    if is_pass and not (commit or into):
        raise UsageError(
            "bad-branch",
            "The run does not record a commit that it was judged against.",
            "Judge the change against a branch, or name the branch that it stood for with --into.",
        )
    named = guess_branches(base.name) if base and commit else []
    names = [into] if into else list(dict.fromkeys([*named, *others]))
    tips = {name: tip for name in names if (tip := forge.tip(name))}
    if not tips:
        cause = f"{forge.remote} shows no branch {names[0]}."
        raise CannotJudge("forge-refused", cause, "Check --remote, --into and the token.")
    if current := [name for name, tip in tips.items() if tip == commit]:
        return current
    likeliest = next(iter(tips))
    if is_pass and commit:
        raise CannotJudge(
            "base-moved",
            f"The change passed against {commit[:10]}, and the forge's {likeliest} is at "
            f"{tips[likeliest][:10]}, so no status was set.",
            f"Fetch {likeliest}, judge the change again, and publish that run. "
            "In CI, run all the jobs again.",
        )
    return [likeliest]
