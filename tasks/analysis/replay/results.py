"""What a side did with a case, as typed records.

The guest sends JSON, and leaves out whatever did not happen. It is parsed here, once, and the rest
of the gate sees only these records. Thousands pass through each second, so they are plain tuples
and slotted classes, and the parser checks their shape but not every value.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.witness.values import Encoded

NOTHING: Mapping[str, Any] = MappingProxyType({})
NOTHING_PRINTED: Encoded = "''"
NO_FILES: Encoded = ["mapping", "dict", []]


class CodePath(NamedTuple):
    """The way that one call took through the traced functions."""

    hits: tuple[int, ...] = ()
    """The tracepoints that ran, by their index on this side."""
    branches: frozenset[str] = frozenset()
    """The labels of the changed statements and branches that ran."""
    reached: frozenset[Impact] = frozenset()
    """The changes that ran."""
    entered: frozenset[str] = frozenset()
    """The keys of the traced functions that ran, whether changed or not."""
    swallows: bool = False
    """A changed `except` or `suppress` block ran."""


PathReader = Callable[[tuple[int, ...]], CodePath]


@dataclass(frozen=True, slots=True)
class Warnings:
    """The warnings of one category that a call gave."""

    count: int
    texts: list[str]


class Logs(NamedTuple):
    """What a call logged or wrote to stderr, and which of its variables that text shows."""

    text: str = ""
    secrets: Sequence[tuple[str, str]] = ()
    """The name and value of each secret in the text."""
    values: Sequence[tuple[str, str, list[str]]] = ()
    """Each variable in the text: its name, its value, and the edges that only it has."""


class Outcome(NamedTuple):
    """All that a caller could notice of one call. The names are those of the guest's JSON."""

    value: Encoded | None = None
    """What it returned, or None if it raised."""
    raises: str | None = None
    """The name of the error that it raised."""
    message: str | None = None
    """That error's message. A generator that raises midway has a message, but no `raises`."""
    attributes: Encoded | None = None
    """The data on that error, or None if it has only its message."""
    ancestors: Sequence[str] = ()
    """The names of the classes by which that error can be caught."""
    deliberate: bool = False
    """That error is an exit, or comes from a `raise` in the project."""
    failed_before_call: bool = False
    """The error came from finding the callee or building the arguments, so no call was made."""

    arguments: Mapping[str, Encoded] = NOTHING
    """The mutable arguments after the call, by position or keyword."""
    objects: Mapping[str, Encoded] = NOTHING
    """The case's variables when it ends. Only the extra outcome after the last call has them."""
    abilities: Mapping[str, Mapping[str, bool]] = NOTHING
    """Whether each variable can be hashed, copied and so on. The call's own result is under ""."""

    stdout: Encoded = NOTHING_PRINTED
    warnings: Mapping[str, Warnings] = NOTHING
    """By category."""
    logs: Logs = Logs()
    files: Encoded = NO_FILES
    """The contents of the files that it wrote, by name."""
    modes: Mapping[str, str] = NOTHING
    """The permissions of those files."""
    process: Mapping[str, str] = NOTHING
    """The settings of the process that it changed: the umask, the folder and the environment."""
    attempts: Sequence[str] = ()
    """What it tried that the guard refused, such as opening a socket."""
    slept: float = 0

    drained: int | None = None
    """How many items were taken from the iterators that it returned, if they were many."""
    undrained: bool = False
    """One of those iterators may have had more to give."""
    awaited: bool = False
    """It returned a coroutine or a context manager, which was then run."""
    used_clock_or_chance: bool = False
    path: CodePath = CodePath()

    @property
    def once_drained(self) -> "Outcome":
        """The same, but with an error that its generator raised midway as the call's own."""
        if self.raises or not self.ancestors:
            return self
        return self._replace(value=None, raises=self.ancestors[0])

    @property
    def is_final_state(self) -> bool:
        """This is not a call, but the look at the case's objects after the last one."""
        return bool(self.objects)


NEVER_FINISHED = Outcome()
"""Stands for a step that a side did not get to, or did not get through."""


class SeenComparison(NamedTuple):
    """The operands of a comparison that ran. The search steers its inputs to make them equal."""

    site: int
    """The comparison's tracepoint."""
    closeness: float | str
    """For numbers, the size of their gap on a log scale. For text, a word such as "same"."""
    left: Any
    right: Any
    """A number, a text, or the list of a container's members."""


@dataclass(slots=True)
class CaseResult:
    """What one side did with one case."""

    steps: Sequence[Outcome]
    """One for each call that finished, then one for the final state if the case has variables."""
    abnormal_end: str | None = None
    """Either "hangs" or "crashes the interpreter", if the case did not run to its end."""
    interrupted_path: CodePath | None = None
    """The path of the call that hung. It is None if its process had to be killed."""
    comparisons: Sequence[SeenComparison] = ()
    read_surroundings: bool = False
    """The case read something that differs between the sides for reasons other than their code."""
    seconds: float = 0
    """The processor time that it took, or 0 if it was fast."""
    waited: float = 0
    """If it hung without computing, as on an empty queue, the seconds that it was given."""
    imported_modules: bool = False
    """Some of that time went on imports, which the next case will not repeat."""
    in_full: bool = False
    """Long values are spelled out. Otherwise a digest stands for their tails."""
    usual_bytes: int = 0
    """The mean length of the JSON for a result, among those that came with this one."""

    def step(self, index: int) -> Outcome:
        return self.steps[index] if index < len(self.steps) else NEVER_FINISHED


def parse_outcome(fields: dict[str, Any]) -> Outcome:
    """Raise TypeError or ValueError if the fields are not an outcome's. They are used up."""
    if "logs" in fields:
        fields["logs"] = Logs(**fields["logs"])
    if "warnings" in fields:
        fields["warnings"] = {name: Warnings(**seen) for name, seen in fields["warnings"].items()}
    outcome = Outcome(**fields)
    if outcome.value is None and outcome.raises is None and not outcome.objects:
        raise ValueError("an outcome has neither a value nor an error")
    return outcome


def parse_result(answer: dict[str, Any], read_path: PathReader, in_full: bool) -> CaseResult:
    """Raise LookupError, TypeError, AttributeError or ValueError if the answer is malformed."""
    steps = []
    for fields in answer["steps"]:
        fields["path"] = read_path(tuple(fields.pop("hits")))
        steps.append(parse_outcome(fields))
    if "ends" in answer:
        path = read_path(tuple(answer["hits"])) if "hits" in answer else None
        ends, waited = str(answer["ends"]), float(answer.get("waited", 0))
        return CaseResult(steps, ends, interrupted_path=path, waited=waited, in_full=in_full)
    return CaseResult(
        steps,
        comparisons=[SeenComparison(*seen) for seen in answer["comparisons"]],
        read_surroundings="read_surroundings" in answer,
        seconds=answer.get("seconds", 0),
        imported_modules=bool(answer.get("imported")),
        in_full=in_full,
    )
