"""A team's settings. Every one has a default; docs/settings.md explains them."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
    )


class EnvironmentSettings(Section):
    image: str | None = None
    python: str | None = None
    requirements: list[str] = []
    import_roots: list[str] = []


class LimitSettings(Section):
    memory_mb: int = Field(default=2048, ge=128)
    disk_mb: int = Field(default=2048, ge=16)
    processes: int = Field(default=256, ge=16)


class OwnershipSettings(Section):
    protect: list[str] = [".github/workflows/**", ".gitea/workflows/**", ".gitlab-ci.yml"]


class BuildSettings(Section):
    command: list[str] | None = None


class DifferentialSettings(Section):
    budget: int = Field(default=6000, ge=1)
    symbols: list[str] = []
    float_tolerance: float = Field(default=0, ge=0)
    unreached: Literal["inconclusive", "note"] = "inconclusive"


class SuiteSettings(Section):
    command: list[str] | None = None
    timeout: float = Field(default=1800, gt=0)


class DiffCoverageSettings(Section):
    fail_on: Annotated[Literal["unknown", "partial", "silent"], AnyCase] = "partial"
    max_unknown: int = Field(default=3, ge=0)


class Settings(Section):
    environment: EnvironmentSettings = Field(default_factory=EnvironmentSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    ownership: OwnershipSettings = Field(default_factory=OwnershipSettings)
    build: BuildSettings = Field(default_factory=BuildSettings)
    differential: DifferentialSettings = Field(default_factory=DifferentialSettings)
    suite: SuiteSettings = Field(default_factory=SuiteSettings)
    diff_coverage: DiffCoverageSettings = Field(default_factory=DiffCoverageSettings)
