"""Puts a verdict on a forge: a commit status, and one comment that is kept up to date."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from patchgate.core.errors import Outage
from patchgate.tasks.land.forge.bases import find_base_branches
from patchgate.tasks.land.forge.interface import Pull
from patchgate.tasks.land.forge.remote import Remote
from patchgate.tasks.land.forge.rest import Rest
from patchgate.tasks.land.notice import Notice, name_status, wrong_commit_error

T = TypeVar("T")
RETRY_SECONDS = (2, 8, 20)


def publish(
    remote: Remote, notice: Notice, pull: int | None, into: str | None, link: str | None
) -> Iterator[str]:
    """Yield what was done. The status comes before the comment, since it guards the merge."""
    status = {"state": notice.state, "description": notice.description}
    status |= {"target_url": link} if link else {}
    with closing(Rest(remote)) as forge:
        default_branch = _call_with_retries(partial(forge.get, ""))["default_branch"]
        pulls = _call_with_retries(partial(_list_pulls, forge, notice.commit, pull))
        others = [*(one.into for one in pulls), default_branch]
        branches = _call_with_retries(
            partial(find_base_branches, forge, notice.base, into, others, notice.is_success)
        )
        for branch in branches:
            name = name_status(notice.context, branch, default_branch)
            _call_with_retries(
                partial(_set_status, forge, notice.commit, status | {"context": name})
            )
            yield f"Status {name} of {notice.commit[:10]}: {notice.state}."
        if not pulls:
            yield "No comment: no open pull request now ends at that commit."
        for one in pulls:
            if one.into in branches:
                yield _call_with_retries(partial(_write_comment, forge, one, notice))
            else:
                yield f"No comment: {one.url} goes into {one.into}, which this run did not judge."


def _set_status(forge: Rest, commit: str, status: dict[str, str]) -> None:
    try:
        forge.send("POST", f"statuses/{commit}", **status)
    except Outage:
        # Gitea answers 500 for a commit that it does not have.
        if forge.get(f"git/commits/{commit}", absent=(404,)) is None:
            raise wrong_commit_error(f"{forge.remote} has no {commit}.", "Push it first.") from None
        raise


def _list_pulls(forge: Rest, commit: str, number: int | None) -> list[Pull]:
    """List the open pull requests that end at the commit, so as not to overwrite newer news."""
    found = [forge.get(f"pulls/{number}")] if number else forge.pages("pulls", state="open")
    return [pull for pull in map(Pull.read, found) if pull.head == commit and pull.is_open]


def _write_comment(forge: Rest, pull: Pull, notice: Notice) -> str:
    mark = f"<!-- patchgate: {re.sub(r'[^A-Za-z0-9/_.]', '_', notice.context)} -->"
    body = f"{mark}\n{notice.markdown}\nFor commit {notice.commit}."
    # An app's token, as in GitHub Actions, cannot ask who it is.
    me = forge.get("/user", absent=(401, 403, 404))

    def is_ours(comment: dict[str, Any]) -> bool:
        user = comment["user"] or {}
        is_mine = user.get("id") == me["id"] if me else user.get("type", "Bot") == "Bot"
        return is_mine and comment["body"].startswith(mark)

    ours = next(filter(is_ours, forge.pages(f"issues/{pull.number}/comments")), None)
    if ours is None:
        forge.send("POST", f"issues/{pull.number}/comments", body=body)
    elif ours["body"] != body:
        forge.send("PATCH", f"issues/comments/{ours['id']}", body=body)
    return f"Comment {'updated' if ours else 'added'}: {pull.url}"


def _call_with_retries(step: Callable[[], T]) -> T:
    for seconds in RETRY_SECONDS:
        try:
            return step()
        except Outage:
            time.sleep(seconds)
    return step()
