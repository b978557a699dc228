"""`patchgate.check`, for programs. docs/reference/api.md describes it."""

import tempfile
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from patchgate.core.errors import UsageError
from patchgate.core.models.report import Report
from patchgate.core.store import open_store
from patchgate.tasks.batch.in_process import run_check
from patchgate.tasks.gates import describe_unknown_gate
from patchgate.tasks.generate.candidates import read_one_candidate
from patchgate.tasks.submit.job import Options
from patchgate.tasks.submit.submission import submit

StrPath = str | PathLike[str]


def check(
    repo: StrPath = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    patch: StrPath | bytes | None = None,
    only: Sequence[str] = (),
    keep_going: bool = False,
    allow_declared: bool | None = None,
    decisions: Sequence[StrPath] = (),
    requirements: Sequence[str] = (),
    sandbox: Literal["auto", "docker", "local"] = "auto",
    image: str | None = None,
    store: StrPath | None = None,
    seed: int = 0,
    time_limit: float | None = None,
) -> Report:
    """Judge one patch, as `patchgate check` does: `head`, `patch`, or else the working tree.

    `patch` is a file's path, or the diff itself as bytes or as text of several lines. A block is
    a verdict in the report. PatchgateError means that there is no report.
    """
    try:
        options = Options(
            only=_as_list(only),
            keep_going=keep_going,
            allow_declared=allow_declared,
            requirements=_as_list(requirements),
            sandbox=sandbox,
            image=image,
            seed=seed,
            time_limit=time_limit,
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise _bad_argument_error(f"`{first['loc'][0]}`: {first['msg']}.") from None
    if mistake := describe_unknown_gate(options.only):
        raise _bad_argument_error(f"`only`: {mistake}")
    opened, files = open_store(fspath(store or "")), [*map(Path, _as_list(decisions))]
    with tempfile.TemporaryDirectory(prefix="patchgate-") as scratch:
        file = None if patch is None else _as_file(patch, Path(scratch, "patch"))
        inputs = read_one_candidate(Path(repo), base, head, file, [*files, Path(opened.url)])
    # This is never a flow run, which would change the whole process's folder and environment.
    return run_check(submit(opened, inputs, options, files)).reports[0]


def _as_list(values: Sequence[StrPath]) -> list[Any]:
    """Wrap a single string or path in a list, rather than splitting it into letters."""
    return [values] if isinstance(values, str | PathLike) else list(values)


def _as_file(patch: StrPath | bytes, spare: Path) -> Path:
    if isinstance(patch, str) and ("\n" in patch or not patch):
        patch = patch.encode(errors="surrogateescape")
    if not isinstance(patch, bytes):
        return Path(patch)
    spare.write_bytes(patch)
    return spare


def _bad_argument_error(cause: str) -> UsageError:
    return UsageError("bad-argument", cause, "Correct the call to patchgate.check.")
