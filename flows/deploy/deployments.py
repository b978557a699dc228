"""Makes a Prefect server match a deployment file: pool, queues, deployments and automations."""

from collections.abc import Iterator
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker
from pydantic import ValidationError

from patchgate.core.errors import UsageError
from patchgate.flows.deploy import automations, scheduled
from patchgate.flows.deploy.pool import candidate_tag
from patchgate.flows.deploy.schedules import Deployment, Schedule
from patchgate.flows.server import NO_TELEMETRY

CANDIDATES, BATCHES = "candidates", "batches"
VARIABLES = {
    **NO_TELEMETRY,
    "PREFECT_LOGGING_LEVEL": "WARNING",
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": str(automations.HEARTBEAT_SECONDS),
}


def deploy(wanted: Deployment) -> Iterator[str]:
    """Says what it does as it goes."""
    pool, batch_tag = wanted.pool, f"{wanted.pool}-scheduled"
    site = scheduled.Site(
        store=wanted.store,
        pool=pool,
        limit=wanted.limit,
        quarantine_days=wanted.notify.quarantine_days,
    )
    flows = [(scheduled.batch_flow, wanted.batch), (scheduled.calibrate_flow, wanted.calibrate)]
    plans = [
        (flow, name, one, _crons(name, one)) for flow, named in flows for name, one in named.items()
    ]
    urls = automations.notification_urls(wanted.notify)
    with get_client(sync_client=True) as client:
        _make_pool(client, pool, wanted.limit)
        yield f"Work pool {pool}: at most {wanted.limit} candidates at once."
        kept = {_apply(scheduled.candidate_flow, pool, pool, CANDIDATES, candidate_tag(pool))}
        for flow, name, schedule, crons in plans:
            written = schedule.model_dump(mode="json", by_alias=True, exclude_defaults=True)
            parameters = {"name": name, "site": site.model_dump(), "schedule": written}
            kept.add(
                _apply(flow, name, pool, BATCHES, batch_tag, parameters=parameters, schedules=crons)
            )
            when = (
                f"{schedule.cron} ({schedule.timezone})" if crons else "only when started by hand"
            )
            yield f"{flow.name}/{name}: {when}."
        ours = DeploymentFilter.model_validate({"tags": {"all_": [batch_tag]}})
        for old in client.read_deployments(deployment_filter=ours):
            if old.id not in kept:
                client.update_deployment(old.id, DeploymentUpdate(paused=True))
                yield f"Paused {old.name}, which the file no longer names."
        rules = [
            *automations.for_dead_runs(pool),
            automations.for_resuming(pool, batch_tag),
            *automations.for_telling(pool, batch_tag, urls),
        ]
        _replace_automations(client, pool, rules)
        yield f"Automations: {', '.join(rule.name.partition(': ')[2] for rule in rules)}."


def _crons(name: str, schedule: Schedule) -> list[CronSchedule]:
    try:
        return (
            [CronSchedule(cron=schedule.cron, timezone=schedule.timezone)] if schedule.cron else []
        )
    except ValidationError:
        raise UsageError(
            "bad-deployment",
            f"The `cron` of {name}, {schedule.cron!r}, is no cron expression.",
            'Write minute, hour, day, month and weekday, as in "0 3 * * *".',
        ) from None


def _make_pool(client: SyncPrefectClient, pool: str, limit: int) -> None:
    try:
        client.read_work_pool(pool)
    except ObjectNotFound:
        template = ProcessWorker.get_default_base_job_template()
        client.create_work_pool(
            WorkPoolCreate(name=pool, type="process", base_job_template=template)
        )
    # Candidates go first, so that a free worker finishes a batch before it begins another.
    for name, details in {
        CANDIDATES: {"priority": 1, "concurrency_limit": limit},
        BATCHES: {},
    }.items():
        try:
            queue = client.read_work_queue_by_name(name, pool)
        except ObjectNotFound:
            queue = client.create_work_queue(name, work_pool_name=pool)
        if details:
            client.update_work_queue(queue.id, **details)


def _apply(flow: Flow[..., Any], name: str, pool: str, queue: str, tag: str, **more: Any) -> Any:
    deployment: Any = flow.to_deployment(
        name,
        work_pool_name=pool,
        work_queue_name=queue,
        tags=[pool, tag],
        job_variables={"env": VARIABLES},
        entrypoint_type=EntrypointType.MODULE_PATH,
        paused=False,
        **more,
    )
    return deployment.apply()


def _replace_automations(client: SyncPrefectClient, pool: str, rules: list[Any]) -> None:
    by_name = {rule.name: rule for rule in rules}
    for name in automations.names(pool):
        known = next(iter(client.read_automations_by_name(name)), None)
        if known and name in by_name:
            client.update_automation(known.id, by_name[name])
        elif known:
            client.delete_automation(known.id)
        elif name in by_name:
            client.create_automation(by_name[name])
