"""What an eval is to do, checked and stored before anything is paid for."""

from dataclasses import dataclass
from datetime import UTC, datetime

from patchgate.core.digest import digest_of
from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.models.evaluation import ArmName
from patchgate.core.models.report import BaseReport, Versioned
from patchgate.core.store import Store, store_at
from patchgate.core.store.runs import new_id, require_readable
from patchgate.core.version import code_digest
from patchgate.tasks.evaluate.files import read_source
from patchgate.tasks.evaluate.routes import Endpoint, Harness, choose_route
from patchgate.tasks.evaluate.scenarios import (
    Scenario,
    digest_of_all,
    freeze_scenarios,
    read_scenarios,
)
from patchgate.tasks.evaluate.spec_change import SpecChange, find_base, make_spec_change
from patchgate.tasks.evaluate.specs import Spec, read_spec

MAX_PER_REPEAT = 4


@dataclass(frozen=True)
class EvalRequest:
    baseline: str
    candidate: str | None
    """None for a placement check."""
    scenarios: str
    command: str | None = None
    repeats: int = 5
    max_repeats: int | None = None
    timeout: float = 600
    fresh: bool = False
    refreeze: bool = False


class Arm(Model):
    source: str
    spec: Spec


class EvalPlan(Versioned):
    created: str
    repository: str
    commit: str | None
    base: BaseReport | None = None
    """The revision that holds the baseline's spec. None if that is not committed."""
    arms: dict[ArmName, Arm]
    route: Harness | Endpoint
    scenario_file: str
    scenarios: list[Scenario]
    repeats: int
    max_repeats: int
    fresh: bool
    notes: list[str]
    change: SpecChange | str
    """What `land` would write, or why there is nothing."""

    @property
    def question(self) -> str:
        """Equal for two evals that could use each other's replies, if no file has changed."""
        specs = [arm.spec.digest for arm in self.arms.values()]
        return digest_of(specs, self.route.identity, digest_of_all(self.scenarios), code_digest())

    def tracing_imports(self, bytecode_folder: str) -> "EvalPlan":
        if not isinstance(self.route, Harness):
            return self
        route = self.route.model_copy(update={"bytecode_folder": bytecode_folder})
        return self.model_copy(update={"route": route})


class EvalRef(Model):
    store_url: str
    id: str

    @property
    def store(self) -> Store:
        return store_at(self.store_url)

    @property
    def folder(self) -> str:
        return f"samples/{self.id}"

    def load(self) -> EvalPlan:
        if (record := self.store.get_record(f"{self.folder}/plan.json")) is None:
            cause = f"`gc` has removed the specs of eval {self.id}."
            raise UsageError("unknown-run", cause, "Run the eval again.")
        return EvalPlan.model_validate(require_readable(record, "eval"))


def submit_eval(store: Store, request: EvalRequest) -> EvalRef:
    max_repeats = request.max_repeats or MAX_PER_REPEAT * request.repeats
    route = choose_route(request.command, request.timeout)
    old, listed = read_source(request.baseline), read_source(request.scenarios)
    new = read_source(request.candidate) if request.candidate else None
    was, scenarios = read_spec(old), read_scenarios(listed)
    if new:
        now = read_spec(new)
    else:
        was, now = (was.model_copy(update={"placement": place}) for place in ("system", "prompt"))
    if isinstance(route, Harness) and "prompt" in was.for_a_harness | now.for_a_harness:
        cause = "A spec has a `prompt`, and a harness gets the scenario's under that name."
        raise UsageError("bad-spec", cause, "Rename it, so that a change to it is measured.")
    notes = _check_unsent_keys(was, now) if isinstance(route, Endpoint) else []
    if was.digest == now.digest:
        notes.append("The two specs are identical, so any difference between the arms is noise.")
    notes += filter(None, [freeze_scenarios(store, listed, scenarios, request.refreeze)])
    plan = EvalPlan(
        created=datetime.now(UTC).isoformat(),
        repository=str(old.repository.path),
        commit=new.repository.commit(new.revision) if new and new.revision else None,
        base=find_base(old),
        arms={
            "baseline": Arm(source=old.name, spec=was),
            "candidate": Arm(source=(new or old).name, spec=now),
        },
        route=route,
        scenario_file=listed.name,
        scenarios=scenarios,
        repeats=request.repeats,
        max_repeats=max_repeats,
        fresh=request.fresh,
        notes=notes,
        change=make_spec_change(old, new) if new else "it compared two placements of one spec",
    )
    ref = EvalRef(store_url=store.url, id=new_id())
    store.put_record(f"{ref.folder}/plan.json", plan.model_dump())
    return ref


def _check_unsent_keys(was: Spec, now: Spec) -> list[str]:
    """Note the keys that an endpoint is not sent. Refuse specs that differ in one of them."""
    old, new = was.for_a_harness, now.for_a_harness
    labels = {"name", "description", "version"}
    keys = sorted((old.keys() | new.keys()) - labels)
    for key in keys:
        if old.get(key) != new.get(key):
            raise UsageError(
                "bad-spec",
                f"The specs differ in `{key}`, which an endpoint is not sent, so the change would "
                "not be measured.",
                "Move it under `config`, or name a harness that reads it with --command.",
            )
    if not keys:
        return []
    return [f"Not sent to the endpoint, as they are outside `config`: {', '.join(keys)}."]
