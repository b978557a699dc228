"""Decides whether two results of one case differ, and whether that is a block or a note."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from patchgate.containers.guest.replay.digests import DIGEST_MARK
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.replay.packing import pack
from patchgate.tasks.analysis.replay.results import CaseResult, Outcome
from patchgate.tasks.analysis.witness.values import is_plain
from patchgate.tasks.gates.differential.comparing.channels import (
    compare_outcomes,
    compare_secrets,
    find_shared_warnings,
    were_drained_unequally,
)
from patchgate.tasks.gates.differential.comparing.demotion import BUG_ERRORS, Demotion
from patchgate.tasks.gates.differential.comparing.new_members import NEW_MEMBER, outranks
from patchgate.tasks.gates.differential.comparing.places import (
    ALL_NOISE,
    NO_NOISE,
    Channel,
    Mismatch,
    Noise,
    Place,
)
from patchgate.tasks.gates.differential.comparing.surface import Surface
from patchgate.tasks.gates.differential.comparing.turns import CRASHES, find_turn

MISSING_NAME = "missing-name"
LOOKUP_ERRORS = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError")
CATEGORIES = {
    Channel.VALUE: "result",
    Channel.ABILITIES: "result",
    Channel.RAISES: "exception",
    Channel.ATTRIBUTES: "exception",
    Channel.MESSAGE: "exception",
    Channel.ATTRIBUTE_WORDING: "exception",
    Channel.ENDS: "hang",
    Channel.ARGUMENTS: "argument",
    Channel.OBJECTS: "state",
    Channel.STDOUT: "output",
    Channel.LOGS: "output",
    Channel.ATTEMPTS: "side-effect",
    Channel.FILES: "side-effect",
    Channel.MODES: "side-effect",
    Channel.PROCESS: "side-effect",
    Channel.SLEPT: "sleep",
    Channel.WARNINGS: "warning",
    Channel.WARNING_TEXT: "warning",
    Channel.SECRET: "secret",
}
"""The kind that a report gives to a finding in each channel."""

# These share a category with another channel, whose witness must not speak for them.
NEED_OWN_WITNESS = (Channel.ATTRIBUTES, Channel.ABILITIES, Channel.MODES, Channel.PROCESS)


ANSWERS = (Channel.VALUE, Channel.RAISES, Channel.SECRET)
COMPARISONS = (".__eq__", ".__ne__", ".__lt__", ".__le__", ".__gt__", ".__ge__")
EFFECTS = ("output", "side-effect", "sleep", "warning")


class DifferenceKind(NamedTuple):
    """Differences of one kind tell the same story, and share one witness."""

    entry: str
    """The key of the function or class that was called."""
    branches: frozenset[str]
    """The changed statements and branches that the call ran, on either side."""
    category: str
    """One of CATEGORIES, or MISSING_NAME."""
    detail: str = ""
    """The two errors' names if those differ, or else a channel that needs its own witness."""
    note: str = ""
    """Why it is only a note, as a key of `demotion.NOTES`. It is empty for a kind that blocks."""
    turn: str = ""
    """Whether the call now crashes, refuses or accepts. `turns.py` has the values."""

    @property
    def entry_name(self) -> str:
        """The entry as a report names it: `Cart.add`, or `shop.cart` for the module itself."""
        module, _, name = self.entry.partition(":")
        return name or module

    @property
    def new_error(self) -> str:
        """The error that the candidate raises where the base did not raise that one, or ""."""
        error = self.detail.partition(" ")[2] if self.category == "exception" else ""
        return "" if error == "None" else error

    @property
    def is_never_meant(self) -> bool:
        """A test's own calls may leak a secret or lose a hash, but no test asks for that."""
        return self.category == "secret" or self.detail == Channel.ABILITIES


@dataclass(frozen=True)
class Difference:
    """A case on which the sides differ, and the first place in which they do."""

    case: Case
    kind: DifferenceKind
    place: Place
    was: CaseResult
    now: CaseResult
    is_abridged: bool = False
    """Only digests differ, which proves nothing until the values are compared in full."""
    is_amid_noise: bool = False
    """Other parts of the result vary on the base, so a script must print only this one."""

    @property
    def old(self) -> Outcome:
        """What the base did in the step that differs."""
        return self.was.step(self.place.step)

    @property
    def new(self) -> Outcome:
        """What the candidate did in that step."""
        return self.now.step(self.place.step)

    @property
    def calls_so_far(self) -> Case:
        """The case up to and including that step."""
        return self.case[: self.place.step + 1]

    def pack(self) -> "Difference":
        """Return the same difference in a form that takes less memory."""
        return replace(self, was=pack(self.was), now=pack(self.now))


class Judge:
    def __init__(self, demotion: Demotion, surface: Surface, tolerance: float) -> None:
        self.demotion = demotion
        self._surface = surface
        self._tolerance = tolerance

    def find_noise(self, case: Case, was: CaseResult, again: CaseResult) -> Noise:
        """Return the places in which two runs of the base differ."""
        if again.abnormal_end or again.read_surroundings:
            return ALL_NOISE
        # Noise in one part of a digest must not hide the other parts.
        found = self._compare_steps(case, was, again, stop_at_accident=False)
        return Noise(mismatch.place for mismatch in found if not _is_abridged(mismatch, was))

    def find_difference(
        self, case: Case, was: CaseResult, now: CaseResult, noise: Noise = NO_NOISE
    ) -> Difference | None:
        """Return the first real difference, else one between digests, else a mere note.

        What a call answers says more than what an object looks like, even if it comes later.
        """
        real = abridged = minor = None
        for mismatch in self._compare_steps(case, was, now, stop_at_accident=True):
            place = mismatch.place
            if noise.hides(place):
                continue
            if note := self._find_reason_to_pass(mismatch):
                if not minor or outranks(note, minor[1]):
                    minor = (place, note)
            elif _is_abridged(mismatch, was):
                abridged = abridged or place
            # Past the limits of a full comparison, a digest cannot allow for the tolerance.
            elif self._tolerance and _is_only_digests(mismatch):
                continue
            elif error := _find_crash_in_attribute(mismatch):
                kind = self._classify(case, place, was, now)._replace(turn=CRASHES + error)
                return Difference(case, kind, place, was, now, is_amid_noise=bool(noise))
            elif _is_attribute(place) or _is_used_later(case, mismatch):
                real = real or place
            elif real is None or _says_more(place, self._classify(case, place, was, now)):
                real = place
                break
        if real:
            kind = self._classify(case, real, was, now)
            return Difference(case, kind, real, was, now, is_amid_noise=bool(noise))
        if abridged:
            kind = self._classify(case, abridged, was, now)
            return Difference(case, kind, abridged, was, now, is_abridged=True)
        if minor:
            place, note = minor
            kind = self._classify(case, place, was, now)._replace(note=note)
            return Difference(case, kind, place, was, now)
        return None

    def find_answer_behind(self, difference: Difference) -> Difference | None:
        """Return how the result or the state differs, where an effect is what differs first."""
        if CATEGORIES[difference.place.channel] not in EFFECTS or difference.is_amid_noise:
            return None
        effects = Noise(
            Place(channel, step=step)
            for channel, category in CATEGORIES.items()
            for step in range(len(difference.was.steps))
            if category in EFFECTS
        )
        return self.find_difference(difference.case, difference.was, difference.now, effects)

    def _find_reason_to_pass(self, mismatch: Mismatch) -> str:
        """Return the kind of note that this mismatch is whatever the input, or else ""."""
        place = mismatch.place
        if mismatch.is_wording or self._surface.prose.explains(mismatch.was, mismatch.now):
            return "message"
        if self._surface.is_version(mismatch.was, mismatch.now):
            return "version"
        is_dug_out = self._surface.is_dug_out(place.way_into_value, mismatch.was, mismatch.now)
        if is_dug_out:
            return "internal"
        return NEW_MEMBER if self._surface.new_members.explain(mismatch.was, mismatch.now) else ""

    def _compare_steps(
        self, case: Case, was: CaseResult, now: CaseResult, stop_at_accident: bool
    ) -> Iterator[Mismatch]:
        """Yield the mismatches step by step, for as long as the sides are in comparable states."""
        warned: set[str] = set()
        for index, old in enumerate(was.steps):
            if old.failed_before_call:
                return
            if index >= len(now.steps):
                if now.abnormal_end:
                    # A fork that was killed cannot say how far it got.
                    step = len(case) - 1 if now.interrupted_path is None else index
                    yield Mismatch(Place(Channel.ENDS, step=step))
                return
            new, is_call = now.steps[index], index < len(case)
            # A leak comes first, so that an intended change to the same call cannot hide it.
            if is_call and not new.failed_before_call:
                yield from _at_step(index, compare_secrets(old, new))
            if old.raises != new.raises:
                # The error may only be the guard's own refusal, which no user would meet.
                is_refused = new.raises == "PermissionError" and new.attempts and not old.attempts
                channel = Channel.ATTEMPTS if is_refused else Channel.RAISES
                yield Mismatch(Place(channel, step=index))
                return
            # Callers cannot rely on the state that an accidental crash leaves behind.
            if stop_at_accident and is_call and self.demotion.is_accident(case[index], old):
                return
            yield from _at_step(index, compare_outcomes(old, new, self._tolerance, warned))
            if were_drained_unequally(old, new):
                return
            warned |= find_shared_warnings(old, new)

    def _classify(
        self, case: Case, place: Place, was: CaseResult, now: CaseResult
    ) -> DifferenceKind:
        index, channel = place.step, place.channel
        last_call = min(index, len(case) - 1)
        old, new = was.step(index).once_drained, now.step(index).once_drained
        if channel is Channel.VALUE and old.raises != new.raises:
            channel = Channel.RAISES
        note = self.demotion.choose_note(case, index, old, new)
        # False is no refusal where it only says that two values are unequal, or out of order.
        compares = case[last_call].target.endswith(COMPARISONS) and not (old.raises or new.raises)
        turn = "" if compares else find_turn(old, new)
        # The error may also come from a changed constructor among the arguments.
        if new.failed_before_call and (new.raises in LOOKUP_ERRORS or not new.path.branches):
            return DifferenceKind(case[last_call].target, frozenset(), MISSING_NAME, note=note)
        # Every object of a class shows its constants, whichever call happened to make it.
        if constant := self._surface.find_changed_constant(place.way_into_value):
            return DifferenceKind(constant, frozenset(), "result", note=note)

        # An earlier call may have done the harm that this step only shows. So the cause is the
        # latest call that ran changed code, or failing that, the final look at the objects.
        branches = [_branches_in(was, step) | _branches_in(now, step) for step in range(index + 1)]
        ran_changes = [step for step, taken in enumerate(branches) if taken]
        calls = [step for step in ran_changes if step <= last_call]
        cause = max(calls or ran_changes or [last_call])
        entry = case[min(cause, last_call)].target
        if cause > last_call and channel in (Channel.OBJECTS, Channel.ABILITIES):
            entry = next(step.made or step.target for step in case if step.name == place.name)
        # How an object was built bears on what its methods do.
        makers = _list_makers(case, min(cause, last_call))
        path = branches[cause].union(*(branches[maker] for maker in makers))
        if cause != index and channel not in (Channel.ENDS, Channel.SECRET):
            detail = channel.value if channel is Channel.ABILITIES else ""
            return DifferenceKind(entry, path, "state", detail, note, turn)

        detail = channel.value if channel in NEED_OWN_WITNESS else ""
        if channel is Channel.RAISES:
            detail = f"{old.raises} {new.raises}"
        return DifferenceKind(entry, path, CATEGORIES[channel], detail, note, turn)


def _says_more(place: Place, kind: DifferenceKind) -> bool:
    """Tell whether it beats an earlier difference. A result of another type just lacks a method."""
    return place.channel in ANSWERS and not kind.note and kind.category != MISSING_NAME


def _is_attribute(place: Place) -> bool:
    return any(isinstance(key, str) for key in place.way_into_value)


def _find_crash_in_attribute(mismatch: Mismatch) -> str:
    """Return the error that a property or `str()` now crashes with, which no other change hides.

    An AttributeError only says that the attribute is gone. Few objects are meant for `dict()`, but
    a KeyError there says that a mapping cannot find one of its own keys.
    """
    was, now = str(mismatch.was), str(mismatch.now)
    error = now.removeprefix("raises ")
    if error in (now, "AttributeError") or was.startswith("raises "):
        return ""
    name = mismatch.place.path[-1] if _is_attribute(mismatch.place) else 0
    crashes = ("KeyError",) if name == "dict()" else BUG_ERRORS
    return error if isinstance(name, str) and error in crashes else ""


def _is_used_later(case: Case, mismatch: Mismatch) -> bool:
    """Tell whether it is in an object or a function that a later step puts to work."""
    place = mismatch.place
    if place.channel is not Channel.VALUE or is_plain(mismatch.was) or mismatch.now == "None":
        return False
    return any(case[place.step].name in step.uses() for step in case[place.step + 1 :])


def _list_makers(case: Case, index: int) -> list[int]:
    """Return the steps that made the objects which this one uses, directly or not."""
    needed, makers = case[index].uses(), []
    for earlier in reversed(range(index)):
        if case[earlier].name in needed:
            makers.append(earlier)
            needed |= case[earlier].uses()
    return makers


def _at_step(index: int, found: Iterator[Mismatch]) -> Iterator[Mismatch]:
    for place, was, now in found:
        yield Mismatch(Place(place.channel, place.path, index), was, now)


def _is_abridged(mismatch: Mismatch, was: CaseResult) -> bool:
    return not was.in_full and mismatch.involves_digest


def _is_only_digests(mismatch: Mismatch) -> bool:
    return isinstance(mismatch.was, str) and mismatch.was.startswith(DIGEST_MARK)


def _branches_in(result: CaseResult, step: int) -> frozenset[str]:
    if step == len(result.steps) and result.interrupted_path:
        return result.interrupted_path.branches
    return result.step(step).path.branches
