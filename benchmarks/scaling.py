"""The differential gate's rate and growth, on generated projects with a harmless patch."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from .cases import diff
from .checking import BEHAVIOUR_GATES, check
from .journal import ERROR, Journal, Result
from .markdown import detail, table
from .options import Options
from .processes import BenchmarkError
from .releases import commit_all
from .stores import forget_evidence, new_store

FUNCTION = "def blend_{n}(a: int, b: int, c: int) -> int:\n    return {body} + {n} * c\n"
CALLS_PER_TEST = 10
GROWTH = 10


@dataclass(frozen=True)
class Project:
    """The patch changes every function, and the tests call each `calls` times."""

    functions: int = 1
    calls: int = CALLS_PER_TEST
    budget: int | None = None

    def module(self, body: str) -> str:
        return "\n\n".join(FUNCTION.format(n=n, body=body) for n in range(self.functions))

    def tests(self) -> Iterator[str]:
        yield "import blends\n"
        for n in range(self.functions):
            for a in range(self.calls):
                if a % CALLS_PER_TEST == 0:
                    yield f"\n\ndef test_{n}_{a}():\n"
                yield f"    assert blends.blend_{n}({a}, {a * 7}, 3) == {a * 8 + n * 3}\n"

    @contextmanager
    def repository(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "blends.py").write_text(self.module("a + b"))
            (folder / "test_blends.py").write_text("".join(self.tests()))
            if self.budget:
                settings = f"[tool.patchgate.differential]\nbudget = {self.budget}\n"
                (folder / "pyproject.toml").write_text(settings)
            commit_all(folder)
            yield folder

    def passed(self, options: Options, repository: Path) -> Result:
        patch = diff("blends.py", self.module("a + b"), self.module("b + a"))
        result = check(options, repository, patch, BEHAVIOUR_GATES)
        if result["verdict"] != "pass" or result["reused"] or not result["compared"]:
            raise BenchmarkError(f"no fresh pass on compared calls: {result}")
        return result


TRIVIAL = Project(budget=60_000)
SIZES = {
    "calls": (Project(calls=400), Project(calls=400 * GROWTH)),
    "functions": (Project(functions=5), Project(functions=5 * GROWTH)),
}


def throughput(options: Options, journal: Journal) -> str:
    rows = []
    for sandbox in ("local", "docker"):
        if options.wants(name := f"throughput-{sandbox}"):
            measure = partial(_rate, replace(options, sandbox=sandbox))
            result = journal.result(
                measure, case=name, seed=options.seeds[0], repeats=options.repeats
            )
            if result["verdict"] == ERROR:
                rows.append([sandbox, "", detail(result)])
            else:
                rows.append([sandbox, f"{result['compared']:,}", f"{result['rate']:,.0f}"])
    header = ["Sandbox", "Compared calls", "A second, over the whole gate"]
    return table("Compared calls on a trivial function", header, rows)


def growth(options: Options, journal: Journal) -> str:
    rows = []
    for what, (small, large) in SIZES.items():
        if options.wants(name := f"scaling-{what}"):
            key = {"sandbox": options.sandbox, "seed": options.seeds[0], "repeats": options.repeats}
            result = journal.result(partial(_grow, options, small, large), case=name, **key)
            figures = [detail(result), "", "", ""]
            if result["verdict"] != ERROR:
                figures = [
                    f"{result['small']['compared']:,} to {result['compared']:,}",
                    f"{result['small']['seconds']:.1f} to {result['seconds']:.1f}",
                    f"{result['seconds'] / result['small']['seconds']:.1f}x",
                    f"{result['small']['peak_mb']} to {result['peak_mb']}",
                ]
            rows.append([f"{getattr(small, what):,} to {getattr(large, what):,} {what}", *figures])
    header = ["Growth", "Compared calls", "Seconds", "Time ratio", "Host's peak, MB"]
    title = f"Ten times the tests' calls or the changed functions, {options.sandbox} sandbox"
    return table(title, header, rows)


def _rate(options: Options) -> Result:
    with TRIVIAL.repository() as repository, new_store(options) as own:

        def lap() -> Result:
            forget_evidence(own)
            return TRIVIAL.passed(own, repository)

        _, *laps = (lap() for _ in range(options.repeats + 1))
    rates = (result["compared"] / result["gate_seconds"]["differential"] for result in laps)
    return _typical(laps) | {"rate": median(rates)}


def _grow(options: Options, small: Project, large: Project) -> Result:
    """Each run has a new store, so that recording the calls is part of its time."""

    def lap(project: Project) -> Result:
        with project.repository() as repository, new_store(options) as own:
            return project.passed(own, repository)

    lap(small)  # Builds the environment.
    laps = [(lap(small), lap(large)) for _ in range(options.repeats)]
    return _typical([big for _, big in laps]) | {"small": _typical([little for little, _ in laps])}


def _typical(results: list[Result]) -> Result:
    return results[-1] | {
        "seconds": median(result["seconds"] for result in results),
        "peak_mb": max(result["peak_mb"] for result in results),
    }
