"""Prefect automations that mark dead runs as crashed, resume them, and notify people."""

import os
from datetime import timedelta
from typing import Any
from uuid import UUID

from prefect.blocks.notifications import SlackWebhook
from prefect.blocks.webhook import Webhook
from prefect.client.schemas.objects import StateType
from prefect.events import actions
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
from pydantic import SecretStr

from patchgate.core.errors import UsageError
from patchgate.flows.deploy.schedules import Notify
from patchgate.flows.support.events import DRIFT, EXPIRING

HEARTBEAT_SECONDS = 30
SILENCES = {
    "dead runs": (["heartbeat"], timedelta(seconds=3 * HEARTBEAT_SECONDS)),
    "runs that never start": (["Pending", "Running"], timedelta(minutes=5)),
}
"""For each rule: the events after which a run must be heard from again, and how soon."""
RUN_TEXT = (
    "Flow run {{ flow_run.name }} ended as {{ flow_run.state.name }}: "
    "{{ flow_run.state.message }} {{ flow_run|ui_url }}"
)
EVENT_TEXT = "{{ event.payload.text }}"


def make_dead_run_rules(pool: str) -> list[AutomationCore]:
    crash = actions.ChangeFlowRunState(
        name=None, state=StateType.CRASHED, message="Its worker fell silent.", force=False
    )
    return [
        AutomationCore(
            name=f"{pool}: {name}",
            trigger=_make_run_trigger(
                pool,
                after={f"prefect.flow-run.{sign}" for sign in signs},
                expect={"prefect.flow-run.*"},
                posture=Posture.Proactive,
                within=within,
            ),
            actions=[crash],
        )
        for name, (signs, within) in SILENCES.items()
    ]


def make_resume_rule(pool: str, tag: str) -> AutomationCore:
    """Start a run that takes over from a crashed one, provided that it had sent a heartbeat.

    A run that crashes before its flow starts would crash again each time it was resumed.
    """
    dead = {"__prefect_kind": "jinja", "template": "{{ event.resource.id }}"}
    return AutomationCore(
        name=f"{pool}: resume",
        trigger=_make_run_trigger(
            tag,
            after={"prefect.flow-run.heartbeat"},
            expect={"prefect.flow-run.Crashed"},
            within=timedelta(days=1),
        ),
        actions=[
            actions.RunDeployment.model_validate(
                {"source": "inferred", "parameters": {"resumes": dead}}
            )
        ],
    )


def make_notification_rules(pool: str, tag: str, urls: dict[str, str]) -> list[AutomationCore]:
    blocks = {kind: _save_url_block(kind, f"{pool}-{kind}", url) for kind, url in urls.items()}
    related: Any = {"prefect.resource.id": f"prefect.tag.{tag}"}
    ended = {f"prefect.flow-run.{state}" for state in ("Failed", "Crashed", "TimedOut")}
    occasions = {
        "failed runs": (_make_run_trigger(tag, expect=ended), RUN_TEXT),
        "calibration drift": (EventTrigger(expect={DRIFT}, match_related=related), EVENT_TEXT),
        "quarantine": (EventTrigger(expect={EXPIRING}, match_related=related), EVENT_TEXT),
    }
    return [
        AutomationCore(
            name=f"{pool}: {name}",
            trigger=trigger,
            actions=[_make_notification(kind, block, name, text) for kind, block in blocks.items()],
        )
        for name, (trigger, text) in occasions.items()
        if blocks
    ]


def list_rule_names(pool: str) -> list[str]:
    """Return the name of every automation that patchgate may have made for this pool."""
    others = ("resume", "failed runs", "calibration drift", "quarantine")
    return [f"{pool}: {name}" for name in (*SILENCES, *others)]


def read_notification_urls(notify: Notify) -> dict[str, str]:
    named = {"slack": notify.slack_env, "webhook": notify.webhook_env}
    for kind, variable in named.items():
        if variable and not os.environ.get(variable, "").startswith(("http://", "https://")):
            # The setting is not quoted, because the user may have written the secret URL there.
            cause = f"`notify.{kind}-env` must name a variable that holds a URL."
            raise UsageError(
                "bad-deployment", cause, "Export the URL, and give the variable's name."
            )
    return {kind: os.environ[variable] for kind, variable in named.items() if variable}


def _make_run_trigger(tag: str, **when: Any) -> EventTrigger:
    return EventTrigger(
        match={"prefect.resource.id": "prefect.flow-run.*"},
        match_related={"prefect.resource.id": f"prefect.tag.{tag}"},
        for_each={"prefect.resource.id"},
        **when,
    )


def _save_url_block(kind: str, name: str, url: str) -> UUID:
    block = (SlackWebhook if kind == "slack" else Webhook)(url=SecretStr(url))
    block_id = block.save("".join(c if c.isalnum() else "-" for c in name.lower()), overwrite=True)
    assert isinstance(block_id, UUID)
    return block_id


def _make_notification(kind: str, block: UUID, subject: str, text: str) -> Any:
    if kind == "slack":
        return actions.SendNotification(
            block_document_id=block, subject=f"patchgate: {subject}", body=text
        )
    fields = '{"event": {{ event.event|tojson }}, "text": {{ text|tojson }} }'
    return actions.CallWebhook(
        block_document_id=block, payload=f"{{% set text %}}{text}{{% endset %}}{fields}"
    )
