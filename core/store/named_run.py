"""The RUN of a command line: an id in the store, or the file that --report wrote."""

import json
import re
from pathlib import Path
from typing import TypeVar

from patchgate.core.errors import UsageError
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.store import open_store, runs
from patchgate.core.user_files.records import read_text

Other = TypeVar("Other", Evaluation, BatchReport)


def load_named_verdict(run: str, store: str | None) -> Report | Evaluation:
    if _is_id(run):
        return runs.load_judged(open_store(store, create=False), run)
    return _read_file(run, "one check or eval", "evaluation", Evaluation)


def load_named_run_or_batch(run: str, store: str | None) -> Report | BatchReport:
    if not _is_id(run):
        return _read_file(run, "a check or a batch", "reports", BatchReport)
    opened = open_store(store, create=False)
    is_batch = runs.exists(opened, "batch", run)
    return runs.load_batch(opened, run) if is_batch else runs.load_report(opened, run)


def _is_id(run: str) -> bool:
    return bool(re.fullmatch(r"\w*", run)) and not Path(run).is_file()


def _read_file(path: str, what: str, mark: str, other: type[Other]) -> Report | Other:
    """Read a check's report, or else the `other` kind if the file has the field `mark`."""
    try:
        record = runs.require_readable(json.loads(read_text(Path(path))), "report")
        found = (other if mark in record else Report).model_validate(record)
    except (ValueError, TypeError, KeyError):
        cause = f"{path} is not the JSON report of {what}."
        raise UsageError("unreadable-file", cause, "Name the file that --report wrote.") from None
    if isinstance(found, Evaluation):
        return found
    # The file comes from another machine, and must not choose where anything is written.
    return found.model_copy(update={"repository": str(Path.cwd())})


def load_named_report(run: str, store: str | None) -> Report:
    if isinstance(found := load_named_verdict(run, store), Report):
        return found
    cause = f"{run} is an eval, which has no findings."
    raise UsageError("unknown-run", cause, "Name the run of a check.")
