"""Asks for approval by pausing the flow run, for a person to resume in Prefect's UI."""

import secrets
from textwrap import indent

from prefect import pause_flow_run
from prefect.exceptions import FlowPauseTimeout
from prefect.input import RunInput
from pydantic import ValidationError

from patchgate.core.text import escape_for_approval
from patchgate.flows.support.artifacts import show_text
from patchgate.flows.support.progress import progress
from patchgate.tasks.land.approval import Write

POLL_SECONDS = 1


class Approval(RunInput):
    approve: bool = False
    digest: str = ""


def ask_in_prefect(write: Write, seconds: float) -> str | None:
    # The text is indented rather than fenced, because a diff could close any fence.
    shown = indent(escape_for_approval(write.shown), "    ")
    text = f"## {write.heading}\n\n{shown}\n\nDigest: {write.digest}"
    show_text(text, "patchgate-write", write.heading)
    progress.get().stage(f"Resume the flow run to approve or refuse digest {write.digest}")
    # The form carries the digest back, so one that was opened for another write approves nothing.
    form = Approval.with_initial_data(description=text, approve=False, digest=write.digest)
    try:
        answer = pause_flow_run(form, max(round(seconds), 1), POLL_SECONDS, secrets.token_hex(8))
    except FlowPauseTimeout:
        raise TimeoutError from None
    except ValidationError:
        return None
    return answer.digest if answer and answer.approve else None
