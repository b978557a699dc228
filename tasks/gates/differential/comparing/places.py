"""Names the places in which two results can differ, and those in which the base is unsteady."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from patchgate.tasks.analysis.witness.values import Encoded, ValueMismatch, ValuePath, holds_digest

USAGE_LINE = re.compile(r"""(^['"]|\\n)[Uu]sage: .*\[(-|OPTIONS|options)""")
"""It matches the source text of what argparse, optparse or click print."""


class Channel(StrEnum):
    """One of the ways in which a caller can notice what a call did."""

    VALUE = "value"
    RAISES = "raises"
    """Whether it raised, and which type of error."""
    ATTRIBUTES = "attributes"
    """The data on that error."""
    ENDS = "ends"
    """Whether it ended at all, rather than hanging or crashing the interpreter."""
    ARGUMENTS = "arguments"
    OBJECTS = "objects"
    ABILITIES = "abilities"
    STDOUT = "stdout"
    FILES = "files"
    MODES = "modes"
    PROCESS = "process"
    ATTEMPTS = "attempts"
    SLEPT = "slept"
    WARNINGS = "warnings"
    SECRET = "secret"
    """Whether its logs show a secret."""
    MESSAGE = "message"
    ATTRIBUTE_WORDING = "wording"
    """An error's attribute that only holds a sentence."""
    WARNING_TEXT = "warning-text"
    LOGS = "logs"
    GIVEN = "given"
    """The arguments as they went in, which can differ only when calls are compared in place."""

    @property
    def is_wording(self) -> bool:
        """A difference in such a channel is a note, and never blocks."""
        return self in _WORDING


_WORDING = {Channel.MESSAGE, Channel.ATTRIBUTE_WORDING, Channel.WARNING_TEXT, Channel.LOGS}


class Place(NamedTuple):
    """Where two results differ.

    `Place(Channel.ARGUMENTS, ("cart", "total"), step=1)` is `cart.total` after the second call.
    """

    channel: Channel
    path: ValuePath = ()
    step: int = 0
    """The index of the call in its case. One past the last call is the case's final state."""

    @property
    def name(self) -> str:
        """The argument, variable, file, setting, category or secret that the path starts with."""
        return str(self.path[0]) if self.path else ""

    @property
    def path_within(self) -> ValuePath:
        """The rest of the path, which leads into the thing that `name` names."""
        return self.path[1:]

    @property
    def way_into_value(self) -> ValuePath:
        """The path within a result, an argument or an object. Other places have none."""
        if self.channel in (Channel.ARGUMENTS, Channel.OBJECTS):
            return self.path_within
        return self.path if self.channel is Channel.VALUE else ()


class Mismatch(NamedTuple):
    """A place in which two outcomes differ. `was` and `now` are given where it holds a value."""

    place: Place
    was: Encoded = ""
    now: Encoded = ""

    @property
    def is_wording(self) -> bool:
        """It is in a message, a log line or a command's help."""
        if self.place.channel is Channel.STDOUT:
            return all(USAGE_LINE.search(str(printed)) for printed in (self.was, self.now))
        return self.place.channel.is_wording

    @property
    def involves_digest(self) -> bool:
        """If so, only the values spelled out in full can tell whether they really differ."""
        return holds_digest(self.was) or holds_digest(self.now)


def in_channel(channel: Channel, found: Iterable[ValueMismatch]) -> Iterator[Mismatch]:
    return (Mismatch(Place(channel, one.path), one.was, one.now) for one in found)


class Noise:
    """The places in which the base differs from itself. It is false if there are none."""

    def __init__(self, places: Iterable[Place] = (), covers_everything: bool = False) -> None:
        self.covers_everything = covers_everything
        self._paths: dict[tuple[int, Channel], set[ValuePath]] = defaultdict(set)
        self._paths_that_hold_noise: set[Place] = set()
        for place in places:
            self._paths[place.step, place.channel].add(place.path)
            outer_paths = (place.path[:end] for end in range(len(place.path)))
            self._paths_that_hold_noise.update(place._replace(path=path) for path in outer_paths)

    def __bool__(self) -> bool:
        return self.covers_everything or bool(self._paths)

    def covers(self, channel: Channel, step: int = 0) -> bool:
        """Tell whether the whole channel is noise, rather than only some part of its value."""
        return self.covers_everything or () in self._paths.get((step, channel), ())

    def hides(self, place: Place) -> bool:
        """Tell whether the place lies within a noisy one, or holds one."""
        if self.covers_everything or place in self._paths_that_hold_noise:
            return True
        noisy = self._paths.get((place.step, place.channel), ())
        return any(place.path[:end] in noisy for end in range(len(place.path) + 1))


NO_NOISE = Noise()
ALL_NOISE = Noise(covers_everything=True)
