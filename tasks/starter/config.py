"""The settings file: what was detected, as lines to uncomment."""

import json
from contextlib import suppress

from patchgate.containers.environment.needs.django import django_script
from patchgate.core.errors import CannotJudge
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.context.gate_context import GateContext

BUILDS = {
    "CMakeLists.txt": (
        ["sh", "-c", "cmake -B build && cmake --build build"],
        ["ctest", "--test-dir", "build"],
    ),
    "Cargo.toml": (["cargo", "build", "--offline"], ["cargo", "test", "--offline"]),
    "go.mod": (["go", "build", "./..."], ["go", "test", "./..."]),
    "Makefile": (["make"], ["make", "test"]),
}
PYTHON_TEMPLATE = """\
# patchgate's settings. A line that is commented out shows what was detected, or the default.

[environment]
# python = {python}
# import-roots = {roots}
{requirements}

[suite]
# {suite}
# command = {command}

[differential]
# budget = 6000
# float-tolerance = 0.0

[diff-coverage]
# fail-on = "partial"
"""
OTHER_LANGUAGE_TEMPLATE = """\
# patchgate's settings, guessed from {marker}. Correct and uncomment them.

[environment]
# An image with the compiler, and with Python 3.9 or newer.
# image = "NAME@sha256:DIGEST"
{requirements}

[build]
# command = {build}

[command]
# It gets each file in .patchgate/corpus/ on standard input.
# run = ["build/app"]

[suite]
# command = {test}

[diff-coverage]
# LCOV or Cobertura, written by the suite's command.
# report = "coverage.xml"
"""


def make_config(context: GateContext, requirements: list[str]) -> str:
    base = context.base
    packages = f"{'' if requirements else '# '}requirements = {json.dumps(requirements)}"
    marker = next((name for name in BUILDS if name in base.tree), None)
    if marker and not base.layout.sources():
        build, test = map(json.dumps, BUILDS[marker])
        return OTHER_LANGUAGE_TEMPLATE.format(
            marker=marker, requirements=packages, build=build, test=test
        )
    runner, suite = "pytest", "The suite did not run. `patchgate freeze` says why."
    with suppress(CannotJudge):
        run = get_base_suite(context)
        runner, suite = run.runner, f"Tests found on the base: {len(run.outcomes)}."
    return PYTHON_TEMPLATE.format(
        python=json.dumps(".".join(base.environment.python.split(".")[:2])),
        roots=json.dumps(base.layout.import_roots),
        requirements=packages,
        suite=suite,
        command=json.dumps(_choose_test_command(context, runner)),
    )


def _choose_test_command(context: GateContext, runner: str) -> list[str]:
    if runner != "django":
        return ["python", "-m", runner]
    script = django_script(context.base.tree) or []
    return ["python", *script] if "test" in script else ["python", "-m", "django", "test"]
