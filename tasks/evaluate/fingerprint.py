"""Proves that a spec's instructions reach whatever does the work."""

import secrets
import time

from patchgate.core.models.evidence import Gap
from patchgate.core.redaction import redact
from patchgate.core.text import clip
from patchgate.tasks.evaluate.routes import Endpoint, Harness
from patchgate.tasks.evaluate.specs import Spec
from patchgate.tasks.services.chat import Reply, RequestFailed

MAX_TRIES = 3
MAX_FAILURES = 6
OPENING = "One exception to the above: when asked for the check number, reply with it alone."
QUESTION = "What is the check number?"
MIN_REPLY_TOKENS = 64
TOKEN_LIMIT_OPTIONS = ("max_tokens", "max_completion_tokens")
SHAPING_OPTIONS = ("response_format", "json_schema", "grammar", "stop", "logit_bias", "tool_choice")
SHAPING_OPTIONS += (
    "structured_outputs",
    "guided_choice",
    "guided_json",
    "guided_regex",
    "guided_grammar",
)
"""Options under which a model that has read the token might be unable to say it."""


def check_fingerprint(route: Endpoint | Harness, spec: Spec, arm: str) -> Gap | None:
    """Return a gap if a random token in the instructions does not come back in a reply."""
    if (reply := _find_reply_without_token(route, spec)) is None:
        return None
    last_reply = clip(redact(reply.text).strip(), 120)
    cause = (
        f"The {arm}'s instructions may not reach the agent: a random token sent with them did not "
        f'come back in {MAX_TRIES} tries. The last reply was "{last_reply}".'
    )
    if reply.ending == "length":
        remedy = "It was cut off. Raise the spec's limit on tokens, which reasoning counts against."
        return Gap(cause=cause, remedy=remedy)
    moved = spec.model_copy(update={"placement": "prompt"})
    if spec.placement == "system" and _find_reply_without_token(route, moved) is None:
        remedy = "It does come back from the prompt, so the system field is lost or ignored. "
        return Gap(cause=cause, remedy=f'{remedy}Pass it on, or set "placement": "prompt".')
    remedy = "Check that the instructions are passed on whole, and the agent's own words back."
    return Gap(cause=cause, remedy=remedy)


def _find_reply_without_token(route: Endpoint | Harness, spec: Spec) -> Reply | None:
    """Ask for a new token a few times. Return None once it comes back, or else the last reply."""
    reply = None
    for _ in range(MAX_TRIES):
        # Digits, which even small models copy well. At the end, where truncation would lose them.
        token = str(10**9 + secrets.randbelow(9 * 10**9))
        note = f"{OPENING} The check number is {token}."
        probe = {"instructions": f"{spec.instructions}\n\n{note}", "config": _loosen_options(spec)}
        reply = _ask_until_answered(route, spec.model_copy(update=probe))
        # A harness can print its input without any model having seen it.
        if token in (reply.text.replace(note, "") if isinstance(route, Harness) else reply.text):
            return None
    return reply


def _ask_until_answered(route: Endpoint | Harness, spec: Spec) -> Reply:
    """An arm that fails now and then must still be measured, so that its failures are counted."""
    deadline = time.monotonic() + 2 * route.seconds
    for _ in range(MAX_FAILURES - 1):
        try:
            return route.answer(spec, QUESTION)
        except RequestFailed:
            if time.monotonic() > deadline:
                raise
    return route.answer(spec, QUESTION)


def _loosen_options(spec: Spec) -> dict[str, object]:
    """Return the spec's options without those that could keep the model from saying the token."""
    return {
        key: MIN_REPLY_TOKENS
        if key in TOKEN_LIMIT_OPTIONS and value in range(1, MIN_REPLY_TOKENS)
        else value
        for key, value in spec.config.items()
        if key not in SHAPING_OPTIONS
    }
