"""Branch, commit and pull request. What is left to do is read from the forge, never remembered."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

from patchgate.core.errors import CannotJudge
from patchgate.core.patch.diff.writer import write_patch
from patchgate.core.patch.tree import Tree
from patchgate.core.store import store_at
from patchgate.tasks.land.approval import Ask, Write, require_approval
from patchgate.tasks.land.forge.gitea import Gitea
from patchgate.tasks.land.forge.github import GitHub
from patchgate.tasks.land.forge.interface import Forge, Pull
from patchgate.tasks.land.request import Landing

WRITE_NAMES = ("branch", "commit", "pull request")


class Written(IntEnum):
    """How much of a landing the forge already has."""

    NOTHING = 0
    BRANCH = 1
    COMMIT = 2
    PULL = 3


class ApprovedWrite(NamedTuple):
    approved_at: Written
    """How much had been written when the person approved the next write."""
    perform: Callable[[], None]

    @property
    def name(self) -> str:
        return WRITE_NAMES[self.approved_at]


@contextmanager
def open_landing(landing: Landing, ask: Ask) -> Iterator["LandingSteps"]:
    """Connect to the forge, and keep other landings off the branch. See flows/land.py."""
    steps = LandingSteps(landing, ask)
    lock = store_at(landing.store_url).lock(f"landing {landing.remote} {landing.branch}")
    with lock, closing(steps.forge):
        yield steps


class LandingSteps:
    """Plans, and with approval makes, the three writes of one landing."""

    def __init__(self, landing: Landing, ask: Ask) -> None:
        self._landing, self._ask = landing, ask
        self._proposal = landing.proposal()
        self.change = self._proposal.change
        self.forge = self._open_forge()
        self.pull: Pull | None = None
        self._tip: str | None = None

    def written(self) -> Written:
        """Return how much is written.

        Raises if the branch is not ours, or if more is to be written and the base has moved.
        """
        branch, change = self._landing.branch, self.change
        self.pull = self.forge.pull(branch, change.into)
        self._tip = self.pull.head if self.pull else self.forge.tip(branch)
        if not self.pull:
            self._require_unmoved_base()
            if self._tip in (None, change.base):
                return Written.BRANCH if self._tip else Written.NOTHING
        if not (self._tip and self.forge.holds(self._tip, change)):
            raise CannotJudge(
                "branch-differs",
                f"{branch} is at {str(self._tip)[:10]}, which is not the judged change.",
                "See who else wrote to it. To land the judged change, choose another --branch.",
            )
        return Written.PULL if self.pull else Written.COMMIT

    def get_approval(self, written: Written) -> ApprovedWrite:
        """Show a person the next write. Raise unless they approve it."""
        write, perform = self._plan_next_write(written)
        require_approval(self._ask, write, self._landing.timeout)
        return ApprovedWrite(written, perform)

    def advance(self, write: ApprovedWrite) -> Written:
        """Make the write, and return how much is written now."""
        approved_at, perform = write
        # Look first. The approval may have taken an hour, or an earlier try may have succeeded
        # although its answer was lost.
        if (now := self.written()) != approved_at:
            return now
        perform()
        if (now := self.written()) <= approved_at:
            cause = f"The forge accepted the {WRITE_NAMES[approved_at]}, and does not show it."
            raise CannotJudge("forge-refused", cause, "Run the same command again.")
        return now

    def _plan_next_write(self, written: Written) -> tuple[Write, Callable[[], None]]:
        landing, change, forge = self._landing, self.change, self.forge
        branch, title, report = landing.branch, landing.title, self._proposal.report
        message = f"{title}\n\nPatchgate-Run: {landing.run}"
        if written == Written.NOTHING:
            what = f"Create the branch {branch} at {change.base}, the tip of {change.into}."
            return self._describe_write(written, what), lambda: forge.create_branch(branch, change)
        if written == Written.BRANCH:
            diff = self._format_diff()
            what = f"Commit to {branch}, on top of {change.base}:\n\n{message}\n\n{diff}"
            return self._describe_write(written, what), lambda: forge.commit(
                branch, change, message
            )
        what = (
            f"Open a pull request from {branch}, at {self._tip}, into {change.into}. "
            f"It will not be merged.\n\n{title}\n\n{report}"
        )
        open_pull = partial(forge.open_pull, branch, change.into, title, report)
        return self._describe_write(written, what), open_pull

    def _describe_write(self, written: Written, what: str) -> Write:
        heading = f"Write {written + 1} of {len(WRITE_NAMES)}: {WRITE_NAMES[written]}"
        return self._make_write(heading, f"In {self._landing.remote}\n{what}".rstrip("\n"))

    def _make_write(self, heading: str, what: str) -> Write:
        """Whoever approves may be the first person to see what the patch changes on purpose."""
        if intended := self._proposal.intended_changes:
            what = f"Intended changes, which the patch's own tests pin:\n{intended}\n{what}"
        return Write(heading, what, self.change.digest)

    def _format_diff(self) -> str:
        edits = self.change.edits
        base = Tree({path: edit.old for path, edit in edits.items() if edit.old})
        patch = write_patch(base, {path: edit.new for path, edit in edits.items()})
        return patch.decode(errors="backslashreplace")

    def _require_unmoved_base(self) -> None:
        into, base = self.change.into, self.change.base
        if (tip := self.forge.tip(into)) is None:
            cause = f"{self._landing.remote} shows no branch {into}."
            raise CannotJudge("forge-refused", cause, "Check --remote, --into and the token.")
        if tip != base:
            raise CannotJudge(
                "base-moved",
                f"The change was judged on {base[:10]}, and the forge's {into} is at {tip[:10]}.",
                f"Bring your {into} and the change up to date with the forge, judge it again, and "
                "land that run.",
            )

    def _open_forge(self) -> Forge:
        landing, remote = self._landing, self._landing.remote
        if not landing.mcp:
            return GitHub(remote) if remote.kind == "github" else Gitea(remote)
        from patchgate.tasks.land.forge.github_mcp import GitHubMcp  # The SDK is slow to import.
        from patchgate.tasks.land.forge.mcp_session import McpSession

        return GitHubMcp(remote, McpSession(landing.mcp, landing.folder, remote), self._approve)

    def _approve(self, tool: str, arguments: dict[str, Any]) -> None:
        what = f"The MCP server does not mark {tool} as read-only. Call it with:\n"
        write = self._make_write(f"Call {tool}", what + json.dumps(arguments, indent=2))
        require_approval(self._ask, write, self._landing.timeout)
