"""What the code around a change suggests about the inputs to try. `reading.py` collects it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from itertools import zip_longest
from typing import NamedTuple, TypeVar

T = TypeVar("T")
NOT_FROM_OUTSIDE = (
    *("", "Exception", "BaseException", "KeyError", "IndexError", "LookupError"),
    *("AttributeError", "TypeError", "StopIteration", "ImportError", "NameError"),
)
"""Code catches these for its own operations, or for safety's sake, and not for what it calls."""


class Operation(Enum):
    """Something that code does with a value. `awkward.py` says which values each finds hard."""

    FORMAT = auto()  # It is a template for `format` or `%`.
    ORDER = auto()  # `sorted`, `min`, `max`.
    PARSE_NUMBER = auto()  # `int`, `float`, `isdigit`.
    INDEX = auto()  # `x[0]`, `x[-1]`, `next`, `pop`.
    LOOK_UP = auto()  # `x[key]`, `get`.
    TRUTH = auto()  # `if x`, `x or y`.
    NONE_CHECK = auto()
    TYPE_CHECK = auto()
    HASH = auto()  # `set`, `x in y`.
    SPLIT = auto()
    STRIP = auto()
    REPLACE = auto()  # `replace`, `find`, `removeprefix`.
    CHANGE_CASE = auto()
    ENCODE = auto()
    ESCAPE = auto()  # Quoting for HTML, URLs, JSON or a shell.
    PATTERN = auto()  # A regular expression is applied to it.
    PATH = auto()
    LENGTH = auto()
    DIVIDE = auto()
    ROUND = auto()
    TO_TEXT = auto()  # `str`.
    JOIN = auto()
    COPY = auto()  # `list`, `tuple`, `copy`.
    CALL = auto()  # It is called, so it is a callback.
    ASK_FOR_NAME = auto()  # `f.__name__`, `f.__code__`.
    SEEK = auto()
    IDENTIFY = auto()  # `id`.
    LIST_FOLDER = auto()
    CLEAN_UP = auto()  # `try` and `with`, which act when something fails.


class Circumstance(IntEnum):
    """Something about a call, other than its values, that a change may have made to matter."""

    OTHER_THREAD = auto()
    RUNNING_LOOP = auto()
    OTHER_TIME_ZONE = auto()
    FAILING_BLOCK = auto()  # The body of a `with` raises an error.
    STRAY_FILE = auto()  # A folder holds more than the test has put there.
    NAMELESS_CALLBACK = auto()


class Use(NamedTuple):
    """One operation in the code, and what it is applied to."""

    operation: Operation
    names: frozenset[str] = frozenset()
    """The variables, attributes and keys from which the operand may come."""
    weight: float = 1
    """It is higher the closer the operation is to the change."""
    is_one_sided: bool = False
    """The patch adds or removes it."""
    type_names: tuple[str, ...] = ()
    """For a check of a type or an `except`, the classes that it asks about."""


@dataclass(frozen=True)
class Hints:
    """Each sequence has its likeliest members first."""

    texts: Sequence[str] = ()
    numbers: Sequence[float] = ()
    characters: Sequence[str] = ()
    """The characters at which the code's regular expressions draw a line."""
    patterns: Sequence[str] = ()
    uses: Sequence[Use] = ()
    names: frozenset[str] = frozenset()
    """The variables, attributes and keys whose values flow into the changed statements."""
    nearby_names: frozenset[str] = frozenset()
    """Those that the changed functions mention anywhere."""
    has_unseen_callers: bool = False
    """The docs offer a way to the change to other programs, which pass what Python lets them."""
    circumstances: frozenset[Circumstance] = frozenset()
    classes_asking_their_type: frozenset[str] = frozenset()
    """The classes whose changed methods may do something else in a subclass."""

    def list_errors_caught_anew(self) -> list[str]:
        """List the errors that only one side catches by name."""
        uses = (use for use in self.uses if use.operation is Operation.CLEAN_UP)
        names = (name for use in uses if use.is_one_sided for name in use.type_names)
        return [name for name in dict.fromkeys(names) if name not in NOT_FROM_OUTSIDE]


def simplify_name(name: str) -> str:
    """Spell a name so that `self._page_size`, `page_size` and "Page-Size" are the same."""
    return name.strip("_-").lower().replace("-", "_")


def merge_hints(several: Iterable[Hints]) -> Hints:
    """Join the hints of several changes, so that the likeliest of each come first."""
    several = list(several)
    return Hints(
        texts=_take_turns(hints.texts for hints in several),
        numbers=_take_turns(hints.numbers for hints in several),
        characters=_take_turns(hints.characters for hints in several),
        patterns=_take_turns(hints.patterns for hints in several),
        uses=_take_turns(hints.uses for hints in several),
        names=frozenset().union(*(hints.names for hints in several)),
        nearby_names=frozenset().union(*(hints.nearby_names for hints in several)),
        has_unseen_callers=any(hints.has_unseen_callers for hints in several),
        circumstances=frozenset().union(*(hints.circumstances for hints in several)),
        classes_asking_their_type=frozenset().union(
            *(hints.classes_asking_their_type for hints in several)
        ),
    )


def _take_turns(sequences: Iterable[Sequence[T]]) -> list[T]:
    rounds = zip_longest(*sequences)
    return list(dict.fromkeys(item for items in rounds for item in items if item is not None))
