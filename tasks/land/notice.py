"""What a forge is told of a verdict: the status's name, state and text, and the comment."""

import re
from dataclasses import dataclass

from patchgate.core.digest import sha256
from patchgate.core.errors import UsageError
from patchgate.core.models import evaluation, report
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.headlines import summarize_report
from patchgate.core.models.report import BaseReport, Report
from patchgate.core.text import clip
from patchgate.tasks.report.views.evaluation import (
    describe_verdict,
    render_evaluation_markdown,
    summarize_scenarios,
)
from patchgate.tasks.report.views.pull_request import render_markdown

STATES = {0: "success", 1: "failure", 3: "error"}
MAX_DESCRIPTION_LENGTH = 140
MAX_BRANCH_LENGTH = 100
PLAIN_BRANCH = re.compile(r"[a-z0-9._/-]+")


@dataclass(frozen=True)
class Notice:
    commit: str
    base: BaseReport | None
    """What the commit was judged against, if the run recorded that."""
    context: str
    """The status's name on the default branch."""
    state: str
    description: str
    markdown: str

    @property
    def is_success(self) -> bool:
        return self.state == "success"


def make_notice(found: Report | Evaluation, commit: str | None, context: str | None) -> Notice:
    if isinstance(found, Report):
        judged, code = found.patch.commit, report.EXIT_CODES[found.verdict]
        said, markdown = f"{found.verdict}: {summarize_report(found)}", render_markdown(found)
    else:
        judged, code = found.commit, evaluation.EXIT_CODES[found.verdict]
        said, markdown = (
            f"{describe_verdict(found)}: {summarize_scenarios(found)}",
            render_evaluation_markdown(found),
        )
    usual_context = "patchgate" if isinstance(found, Report) else "patchgate/eval"
    # GitHub refuses characters of four bytes in a status.
    description = clip(re.sub("[\U00010000-\U0010ffff]", "?", said), MAX_DESCRIPTION_LENGTH)
    return Notice(
        commit=_choose_commit(judged, commit),
        base=found.base,
        context=context or usual_context,
        state=STATES[code],
        description=description,
        markdown=markdown,
    )


def name_status(context: str, branch: str, default_branch: str) -> str:
    """Give each base branch a status of its own.

    A status belongs to a commit, and not to a pull request. Under one name, a pass against one
    branch would let the same commit merge into any other.
    """
    if branch == default_branch:
        return context
    if PLAIN_BRANCH.fullmatch(branch) and len(branch) <= MAX_BRANCH_LENGTH:
        return f"{context}@{branch}"
    # GitHub ignores case in these names, and Gitea reads a required name as a pattern. The digest
    # keeps `Release` apart from `release`, and no branch's own name can hold the tilde.
    readable = re.sub(r"[^A-Za-z0-9._/-]", "_", branch[:MAX_BRANCH_LENGTH])
    return f"{context}@{readable}~{sha256(branch.encode())[:16]}"


def wrong_commit_error(cause: str, remedy: str) -> UsageError:
    return UsageError("wrong-commit", cause, remedy)


def _choose_commit(judged: str | None, given: str | None) -> str:
    commit = given.strip().lower() if given else judged
    if not (commit and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit)):
        cause = f"{given} is not a whole commit id." if commit else "The run judged no commit."
        raise wrong_commit_error(
            cause, "Judge a revision, or pass the change's whole id as --commit."
        )
    if judged and judged != commit:
        raise wrong_commit_error(f"The run judged {judged}, not {commit}.", "Judge that commit.")
    return commit
