"""GitHub through its MCP server."""

import json
import re
from collections.abc import Callable
from itertools import count
from typing import Any

from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import compute_blob_id
from patchgate.core.text import clip
from patchgate.tasks.land.forge.interface import ForgeChange, Pull, unwritable_error
from patchgate.tasks.land.forge.mcp_session import McpSession
from patchgate.tasks.land.forge.remote import Remote

READS = ("list_commits", "get_commit", "get_file_contents", "list_pull_requests")
WRITES = ("create_branch", "push_files", "create_pull_request")
PAGE_SIZE = 100
NOT_FOUND = re.compile(r": 404\b")
ROUTE = "GitHub's MCP server"
OTHER_WAY = "Leave out --mcp; or run "

Approve = Callable[[str, dict[str, Any]], None]
"""Is given a tool and its arguments, and raises unless a person agrees to the call."""


class GitHubMcp:
    def __init__(self, remote: Remote, session: McpSession, approve: Approve) -> None:
        self._where = {"owner": remote.owner, "repo": remote.name}
        self._session, self._approve = session, approve

    def close(self) -> None:
        self._session.close()

    def require_writable(self, change: ForgeChange) -> None:
        for path, (_, new) in change.edits.items():
            if new is None:
                raise unwritable_error(ROUTE, f"delete {path} in the same commit", OTHER_WAY)
            if new.mode != "file" or new.data.decode(errors="replace").encode() != new.data:
                raise unwritable_error(
                    ROUTE, f"write {path}, which is not a plain UTF-8 file", OTHER_WAY
                )
        if missing := [tool for tool in READS + WRITES if tool not in self._session.tools()]:
            raise _refused_error(
                f"offers no {', '.join(missing)}",
                "Start it with the repos and pull_requests toolsets, and without --read-only.",
            )

    def tip(self, branch: str) -> str | None:
        return next(iter(self._list_last_commits(branch)), None)

    def holds(self, commit: str, change: ForgeChange) -> bool:
        if self._list_last_commits(commit) != [commit, change.base]:
            return False
        files: list[dict[str, Any]] = []
        for page in count(1):
            listed = self._read_json("get_commit", sha=commit, page=page, perPage=PAGE_SIZE).get(
                "files"
            )
            files += listed or []
            if len(listed or []) < PAGE_SIZE:
                break
        # A rename hides a deletion under one name.
        changed = {file["filename"]: file.get("status") != "renamed" for file in files}
        return changed == dict.fromkeys(change.edits, True) and all(
            new
            and compute_blob_id(new.data) in self._read("get_file_contents", path=path, sha=commit)
            for path, (_, new) in change.edits.items()
        )

    def pull(self, branch: str, into: str) -> Pull | None:
        head = f"{self._where['owner']}:{branch}"
        found = self._read_json("list_pull_requests", head=head, base=into, state="all") or []
        return next((Pull.read(one) for one in found if one["head"]["ref"] == branch), None)

    def create_branch(self, branch: str, change: ForgeChange) -> None:
        self._call("create_branch", branch=branch, from_branch=change.into)

    def commit(self, branch: str, change: ForgeChange, message: str) -> None:
        files = [
            {"path": p, "content": e.new.data.decode()} for p, e in change.edits.items() if e.new
        ]
        self._call("push_files", branch=branch, files=files, message=message)

    def open_pull(self, branch: str, into: str, title: str, body: str) -> None:
        self._call("create_pull_request", head=branch, base=into, title=title, body=body)

    def _list_last_commits(self, revision: str) -> list[str]:
        try:
            found = self._read_json("list_commits", sha=revision, perPage=2)
        except CannotJudge as error:
            if error.slug == "forge-refused" and NOT_FOUND.search(error.cause):
                return []
            raise
        return [commit["sha"] for commit in found]

    def _read_json(self, tool: str, **arguments: Any) -> Any:
        text = self._read(tool, **arguments)
        try:
            return json.loads(text)
        except ValueError:
            raise _refused_error(
                f"answered {tool} with no JSON", "Name GitHub's own server."
            ) from None

    def _read(self, tool: str, **arguments: Any) -> str:
        notes = self._session.tools()[tool].annotations
        if not (notes and notes.read_only_hint):
            self._approve(tool, self._where | arguments)
        return self._call(tool, **arguments)

    def _call(self, tool: str, **arguments: Any) -> str:
        result = self._session.call(tool, self._where | arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            said = clip(self._session.hide(text), 800)
            raise _refused_error(
                f"refused {tool}: {said}", "Check --remote, and what the token may do."
            )
        return text


def _refused_error(how: str, remedy: str) -> CannotJudge:
    return CannotJudge("forge-refused", f"The MCP server {how}.", remedy)
