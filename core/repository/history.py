"""Lists the commits that were merged into a branch."""

import re
from typing import NamedTuple

from patchgate.core.git import Git, split_records
from patchgate.core.models.backtest import MergedCommit
from patchgate.core.models.evidence import Gap
from patchgate.core.repository.repository import Base, Repository
from patchgate.core.text import clip, format_count

MAX_SUBJECT_LENGTH = 72
FORGE_SUBJECT = re.compile(r"Merge pull request (#\d+) from \S+")


class History(NamedTuple):
    commits: list[MergedCommit]
    shortfall: Gap | None
    """Why there are fewer commits than were asked for, if there are."""
    is_cut_off: bool
    """The missing commits may exist, and this shallow clone has not fetched them."""


def read_history(repository: Repository, tip: Base, count: int) -> History:
    """Return the last commits that changed the project on the tip's first-parent line.

    A merge commit is one entry, for its whole branch, just as a squashed pull request is. The
    first commit of all is left out, because there is nothing to compare it with.
    """
    git = Git(repository.path)
    newest = repository.commit(tip.commit or tip.name)
    options = ("--first-parent", "--min-parents=1", f"--max-count={count}", "--encoding=UTF-8")
    form = ("--no-commit-header", "--format=%H%n%P%n%cs%n%s%n%b%x00")
    records = split_records(git.run("rev-list", *options, *form, newest, "--", "."))
    commits = [_read_commit(record.lstrip("\n")) for record in records]
    if len(commits) == count:
        return History(commits, None, is_cut_off=False)
    found = format_count(len(commits), "commit")
    if git.ask("rev-parse", "--is-shallow-repository") == "true":
        shortfall = Gap(
            cause=f"{repository.path} is a shallow clone, in which {tip.name} has {found} "
            f"to judge, and not {count}.",
            remedy="Run `git fetch --unshallow`, or check out with `fetch-depth: 0` in CI.",
        )
        return History(commits, shortfall, is_cut_off=True)
    shortfall = Gap(
        cause=f"The history of {tip.name} has {found} to judge, and not {count}.",
        remedy="A commit counts if it has a parent and changes the project. "
        "To judge another branch, name it with --base.",
    )
    return History(commits, shortfall, is_cut_off=False)


def _read_commit(record: str) -> MergedCommit:
    commit, parents, date, subject, body = record.split("\n", 4)
    # A forge's own subject names only the branch. The pull request's title follows it.
    title = body.partition("\n")[0].strip()
    if title and (merge := FORGE_SUBJECT.fullmatch(subject)):
        subject = f"{title} ({merge[1]})"
    subject = clip(subject, MAX_SUBJECT_LENGTH)
    return MergedCommit(commit=commit, parent=parents.split()[0], subject=subject, date=date)
