"""Makes a Prefect server match a deployment file: pool, queues, deployments and automations."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectNotFound
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker
from pydantic import ValidationError

from patchgate.core.errors import UsageError
from patchgate.flows.deploy import automations, scheduled
from patchgate.flows.deploy.pool import candidate_flow, candidate_tag
from patchgate.flows.deploy.schedules import Deployment, Schedule
from patchgate.flows.server.settings import NO_TELEMETRY

CANDIDATE_QUEUE = "candidates"
BATCH_QUEUE = "batches"


class ScheduledFlow(NamedTuple):
    flow: Flow[..., Any]
    name: str
    schedule: Schedule
    crons: list[CronSchedule]


def deploy(wanted: Deployment) -> Iterator[str]:
    """Change the server, and yield a line about each change."""
    # Both of these can find a mistake, so they come before anything is changed.
    scheduled_flows = _list_scheduled_flows(wanted)
    urls = automations.read_notification_urls(wanted.notify)

    pool, batch_tag = wanted.pool, f"{wanted.pool}-scheduled"
    site = scheduled.Site(
        store=wanted.store, pool=pool, quarantine_days=wanted.notify.quarantine_days
    )
    with get_client(sync_client=True) as client:
        _create_pool(client, wanted)
        yield f"Work pool {pool}: at most {wanted.limit} candidates at once."
        _apply_deployment(wanted, candidate_flow, pool, CANDIDATE_QUEUE, candidate_tag(pool))

        current: set[UUID] = set()
        for flow, name, schedule, crons in scheduled_flows:
            written = schedule.model_dump(mode="json", by_alias=True, exclude_defaults=True)
            parameters = {"name": name, "site": site.model_dump(), "schedule": written}
            current.add(
                _apply_deployment(
                    wanted,
                    flow,
                    name,
                    BATCH_QUEUE,
                    batch_tag,
                    parameters=parameters,
                    schedules=crons,
                )
            )
            when = (
                f"{schedule.cron} ({schedule.timezone})" if crons else "only when started by hand"
            )
            yield f"{flow.name}/{name}: {when}."

        ours = DeploymentFilter.model_validate({"tags": {"all_": [batch_tag]}})
        for deployment in client.read_deployments(deployment_filter=ours):
            if deployment.id not in current:
                client.update_deployment(deployment.id, DeploymentUpdate(paused=True))
                yield f"Paused {deployment.name}, which the file no longer names."

        rules = [
            *automations.make_dead_run_rules(pool),
            automations.make_resume_rule(pool, batch_tag),
            *automations.make_notification_rules(pool, batch_tag, urls),
        ]
        _replace_automations(client, pool, rules)
        yield f"Automations: {', '.join(rule.name.partition(': ')[2] for rule in rules)}."


def _list_scheduled_flows(wanted: Deployment) -> list[ScheduledFlow]:
    kinds = [(scheduled.batch_flow, wanted.batch), (scheduled.calibrate_flow, wanted.calibrate)]
    return [
        ScheduledFlow(flow, name, schedule, _parse_cron(name, schedule))
        for flow, schedules in kinds
        for name, schedule in schedules.items()
    ]


def _parse_cron(name: str, schedule: Schedule) -> list[CronSchedule]:
    if not schedule.cron:
        return []
    try:
        return [CronSchedule(cron=schedule.cron, timezone=schedule.timezone)]
    except ValidationError:
        raise UsageError(
            "bad-deployment",
            f"The `cron` of {name}, {schedule.cron!r}, is not a cron expression.",
            'Write minute, hour, day, month and weekday, as in "0 3 * * *".',
        ) from None


def _create_pool(client: SyncPrefectClient, wanted: Deployment) -> None:
    try:
        client.read_work_pool(wanted.pool)
    except ObjectNotFound:
        template = ProcessWorker.get_default_base_job_template()
        client.create_work_pool(
            WorkPoolCreate(name=wanted.pool, type="process", base_job_template=template)
        )
    queues = {
        # Candidates go first, so that a free worker finishes a batch before it begins another.
        CANDIDATE_QUEUE: {"concurrency_limit": wanted.limit, "priority": 1},
        # This limit keeps waiting batches from taking the slots that their candidates need.
        BATCH_QUEUE: {"concurrency_limit": wanted.batch_limit},
    }
    for name, settings in queues.items():
        try:
            queue = client.read_work_queue_by_name(name, wanted.pool)
        except ObjectNotFound:
            queue = client.create_work_queue(name, work_pool_name=wanted.pool)
        client.update_work_queue(queue.id, **settings)


def _apply_deployment(
    wanted: Deployment, flow: Flow[..., Any], name: str, queue: str, tag: str, **options: Any
) -> UUID:
    environment = {
        **NO_TELEMETRY,
        "PREFECT_LOGGING_LEVEL": "WARNING",
        "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": str(automations.HEARTBEAT_SECONDS),
        # This is how many candidates a batch generates, or waits for, at once.
        "PREFECT_TASKS_RUNNER_THREAD_POOL_MAX_WORKERS": str(wanted.limit),
    }
    deployment: Any = flow.to_deployment(
        name,
        work_pool_name=wanted.pool,
        work_queue_name=queue,
        tags=[wanted.pool, tag],
        job_variables={"env": environment},
        entrypoint_type=EntrypointType.MODULE_PATH,
        paused=False,
        **options,
    )
    return deployment.apply()


def _replace_automations(client: SyncPrefectClient, pool: str, rules: list[AutomationCore]) -> None:
    wanted = {rule.name: rule for rule in rules}
    for name in automations.list_rule_names(pool):
        existing = next(iter(client.read_automations_by_name(name)), None)
        if existing and name in wanted:
            client.update_automation(existing.id, wanted[name])
        elif existing:
            client.delete_automation(existing.id)
        elif name in wanted:
            client.create_automation(wanted[name])
