"""The RUN of a command line: an id in the store, or the file that --report wrote."""

import json
import re
from pathlib import Path

from patchgate.core.errors import UsageError
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.report import Report
from patchgate.core.store import open_store, runs
from patchgate.core.user_files.records import read_text


def load_named_verdict(run: str, store: str | None) -> Report | Evaluation:
    if re.fullmatch(r"\w*", run) and not Path(run).is_file():
        return runs.load_judged(open_store(store, create=False), run)
    try:
        record = runs.require_readable(json.loads(read_text(Path(run))), "report")
        if "evaluation" in record:
            return Evaluation.model_validate(record)
        # The file comes from another machine, and must not choose where anything is written.
        return Report.model_validate(record).model_copy(update={"repository": str(Path.cwd())})
    except (ValueError, TypeError, KeyError):
        cause = f"{run} is not the JSON report of one check or eval."
        raise UsageError("unreadable-file", cause, "Name the file that --report wrote.") from None


def load_named_report(run: str, store: str | None) -> Report:
    if isinstance(found := load_named_verdict(run, store), Report):
        return found
    cause = f"{run} is an eval, which has no findings."
    raise UsageError("unknown-run", cause, "Name the run of a check.")
