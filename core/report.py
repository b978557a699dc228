"""The JSON reports. Every other view renders them; docs/report.md describes each field."""

from typing import Literal

from pydantic import ConfigDict, Field

from .evidence import Finding, Gap, Status, Witness
from .model import Model

SCHEMA = 1
Verdict = Literal["pass", "block", "inconclusive"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "block": 1, "inconclusive": 3}


class Versioned(Model):
    model_config = ConfigDict(serialize_by_alias=True)

    schema_version: int = Field(default=SCHEMA, alias="schema")


class GateReport(Model):
    name: str
    status: Status
    reason: str
    seconds: float = 0
    reused: bool = False
    findings: list[Finding] = []
    gaps: list[Gap] = []
    not_judged: list[str] = []


class BaseReport(Model):
    name: str
    commit: str | None


class PatchReport(Model):
    name: str
    digest: str
    files: list[str]
    repairs: list[str]


class BaselineReport(Model):
    id: str
    reused: bool


class EnvironmentReport(Model):
    python: str
    image: str | None
    pins: list[str]
    reused: bool
    fallback: str | None
    isolation_missing: list[str]


class Report(Versioned):
    run: str
    verdict: Verdict
    sandbox: Literal["docker", "local"] | None
    gates: list[GateReport]
    gaps: list[Gap]
    """Why the run as a whole could not judge, apart from any one gate."""
    created: str
    repository: str
    base: BaseReport
    patch: PatchReport
    seed: int
    baseline: BaselineReport | None
    environment: EnvironmentReport | None
    tools: dict[str, str]

    def gate(self, name: str) -> GateReport:
        return {gate.name: gate for gate in self.gates}[name]

    @property
    def findings(self) -> list[Finding]:
        return [finding for gate in self.gates for finding in gate.findings]

    @property
    def blockers(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def witnesses(self) -> list[Witness]:
        """Those of the blocking findings, each once."""
        return list(dict.fromkeys(f.witness for f in self.blockers if f.witness))


class Refusal(Model):
    """A candidate that got no report."""

    name: str
    error: str
    cause: str
    remedy: str


class BatchReport(Versioned):
    batch: str
    created: str
    repository: str
    base: BaseReport
    baseline: BaselineReport | None
    environment: EnvironmentReport | None
    reports: list[Report]
    refused: list[Refusal]

    @property
    def all_judged(self) -> bool:
        return not self.refused and all(r.verdict != "inconclusive" for r in self.reports)
