"""Pins and installs dependencies with uv, wherever the sandbox runs it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from patchgate.containers.sandbox import Environment, Unsatisfiable
from patchgate.core.errors import CannotJudge, Outage
from patchgate.core.redaction import redact

UV_SECONDS = 1800
# An old release of one of these would compile for many minutes, and then most likely fail.
SLOW_TO_BUILD = ("numpy", "scipy", "pandas", "scikit-learn", "matplotlib", "grpcio", "pyarrow")
NETWORK_TROUBLE = re.compile(
    r"failed to fetch|error sending request|request failed|timed out|network (connectivity|was)"
    r"|could not be queried|status (client|server) error",
    re.IGNORECASE,
)
NEEDS_A_WHEEL = re.compile(r"([\w.-]+)==\S+ has no usable wheels")


class UvResult(NamedTuple):
    succeeded: bool
    output: str


RunUv = Callable[[Sequence[str], Mapping[str, str]], UvResult]
"""Runs uv with these arguments, in a folder that holds these files."""


@dataclass(frozen=True)
class Uv:
    run: RunUv
    python: str
    wheels_only: bool

    def pin(
        self,
        requirements: Sequence[str],
        preferred: Sequence[str],
        without: Sequence[str] = (),
        as_of: date | None = None,
        source_pins: Sequence[str] = (),
    ) -> list[str]:
        """Return exact versions, and keep the `preferred` ones where they fit.

        The packages in `without` are left out, even when another package requires them. With
        `as_of`, so are the releases after that day. The packages in `source_pins` are built from
        source, and no other release of them is looked at.
        """
        if not requirements:
            return []
        files = {
            "requirements.in": "\n".join(requirements),
            "pins.txt": "\n".join(preferred),
            # An override whose marker is never true removes a package from the resolution.
            "without.txt": "\n".join(f"{name}; python_version < '0'" for name in without),
        }
        arguments = ["requirements.in", "--output-file=pins.txt", "--override=without.txt"]
        if source_pins:
            files["source.txt"] = "\n".join(source_pins)
            arguments += ["--constraint=source.txt", *_allow_building(source_pins)]
        if as_of:
            arguments.append(f"--exclude-newer={as_of}")
            if not self.wheels_only:
                arguments += [f"--only-binary={name}" for name in SLOW_TO_BUILD]
        plain = ["--no-header", "--no-annotate", "--python", self.python]
        output = self._run(["pip", "compile", *arguments, *plain, *self._wheel_options], files)
        return [line for line in output.splitlines() if re.match(r"[\w.-]+(==| @ )", line)]

    def find_without_wheels(self, pins: Sequence[str]) -> list[str]:
        """Return the pins for which the index has no wheel. Nothing is built to find out."""
        waiting = {pin.partition("==")[0]: pin for pin in pins if " @ " not in pin}
        arguments = ["pip", "compile", "pins.txt", "--no-deps", "--only-binary=:all:"]
        found = []
        while waiting:
            try:
                files = {"pins.txt": "\n".join(waiting.values())}
                self._run([*arguments, "--python", self.python], files)
                break
            except CannotJudge as error:
                culprit = NEEDS_A_WHEEL.search(error.cause)
                if not (culprit and culprit[1] in waiting):
                    break
                found.append(waiting.pop(culprit[1]))
        return found

    def install(self, environment: Environment, folder: str) -> None:
        """Make a virtual environment in the folder for each set of pins."""
        wanted = {"run": environment.pins, "build": environment.build_pins}
        if environment.tool_pins:
            wanted["tools"] = environment.tool_pins
        for name, pins in wanted.items():
            venv = f"{folder}/{name}"
            self._run(["venv", "--no-project", "--clear", "--python", self.python, venv], {})
            # Files are copied, so that nothing in a sandbox shares a file with uv's cache.
            options = ["--no-deps", "--compile-bytecode", "--link-mode=copy", *self._wheel_options]
            options += _allow_building([pin for pin in environment.source_pins if pin in pins])
            arguments = ["pip", "install", "--python", venv, "-r", "pins.txt", *options]
            if pins:
                self._run(arguments, {"pins.txt": "\n".join(pins)})

    @property
    def _wheel_options(self) -> list[str]:
        return ["--only-binary=:all:"] if self.wheels_only else []

    def _run(self, arguments: list[str], files: dict[str, str]) -> str:
        quiet = ["--no-python-downloads", "--no-progress", "--color=never"]
        outcome = self.run([*arguments, *quiet], files)
        if not outcome.succeeded:
            raise explain(outcome.output)
        return outcome.output


def _allow_building(pins: Sequence[str]) -> list[str]:
    return [f"--no-binary={pin.partition('==')[0]}" for pin in pins]


def explain(output: str) -> CannotJudge:
    """Return the error for uv's output: an outage, a fault of the requirements, or neither."""
    lines = redact(output).splitlines()
    lines = [line for line in lines if not line.startswith(("warning:", "Using "))]
    # Uv draws its explanations as trees, whose lines are dropped here.
    text = " ".join(re.sub(r"[\u2500-\u25ff\xd7]", " ", " ".join(lines)).split())
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)  # This drops any password from a URL.
    cause = text if len(text) <= 900 else f"{text[:450]} ... {text[-450:]}"
    if NETWORK_TROUBLE.search(text):
        remedy = "Check the index, proxy and CA settings of pip or uv, and try again."
        return Outage("index-unreachable", f"The package index did not answer: {cause}", remedy)
    remedy = (
        "Correct the requirement, give a version that works in environment.requirements or with "
        "--with, or choose environment.extras, environment.groups or environment.python."
    )
    # Needing a wheel is patchgate's own restriction, so the patch is not blamed for it.
    lacks_wheel = re.search(r"usable wheels|building from source is disabled", text, re.IGNORECASE)
    if lacks_wheel:
        remedy = (
            "Building a package runs its code, so a patch cannot ask for that. If you trust it, "
            "give its version in environment.requirements on the base, or with --with."
        )
    kind = Unsatisfiable if "No solution found" in text and not lacks_wheel else CannotJudge
    return kind("requirement-not-met", f"The dependencies cannot be installed: {cause}", remedy)
