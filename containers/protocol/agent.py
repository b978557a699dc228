"""Requests that run a coding agent in the workspace, and fetch what it edited."""

from __future__ import annotations

from collections.abc import Mapping

from .request import Request
from .values import EncodedFile, ProcessResult

MAX_LOG_BYTES = 1_000_000


class ApplyEdits(Request[None]):
    """Lay an earlier attempt's edits over the tree. None removes a file."""

    edits: Mapping[str, EncodedFile | None]


class RunAgent(Request[ProcessResult]):
    """Run the agent. It gets the task on stdin, unless a word holds `{task}` or `{task_file}`."""

    words: list[str]
    task: str
    variables: dict[str, str]
    seconds: float


class ListEditedFiles(Request["dict[str, int | None]"]):
    """Return the size of each file that differs from the pristine tree, or None if it is gone."""


class ReadFiles(Request[dict[str, EncodedFile]]):
    paths: list[str]
