"""Chooses which kinds of difference get a witness first, since a report shows only a few."""

from collections import Counter
from collections.abc import Hashable, Mapping

from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.comparing.turns import CRASHES
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.searching.tally import Example

# Far more than get a witness. Ordering the rest for variety would only cost time.
MAX_ORDERED_FOR_VARIETY = 64


def order_blocking_kinds(
    examples: Mapping[DifferenceKind, list[Example]], impacts: list[Impact]
) -> list[DifferenceKind]:
    """Order the kinds so that each is as unlike those before it as can be.

    Between equals, a crash comes first, then an input that is newly refused or taken, a direct
    call, a short path, an entry point near the top of the package, and the kind seen most.
    """
    kinds = [kind for kind in examples if not kind.note]
    kinds.sort(
        key=lambda kind: (
            not _is_new_crash(kind),
            not kind.turn,
            is_indirect(kind, impacts),
            len(kind.branches),
            kind.entry.count("."),
            -len(examples[kind]),
        )
    )
    times_shown: Counter[Hashable] = Counter()

    def rate_repetition(kind: DifferenceKind) -> tuple[bool, int]:
        functions, *others = _list_traits(kind)
        return times_shown[functions] > 0, sum(times_shown[trait] for trait in others)

    ordered = []
    while kinds and len(ordered) < MAX_ORDERED_FOR_VARIETY:
        freshest = min(kinds, key=rate_repetition)
        kinds.remove(freshest)
        ordered.append(freshest)
        times_shown.update(_list_traits(freshest))
    return ordered + kinds


def _is_new_crash(kind: DifferenceKind) -> bool:
    """Tell whether a call that used to work now crashes."""
    return kind.turn.startswith(CRASHES) and kind.detail.startswith("None ")


def is_indirect(kind: DifferenceKind, impacts: list[Impact]) -> bool:
    """Tell whether the call goes to something other than a changed function or its class."""
    changed = {part for impact in impacts for part in impact.change.symbol.name.split(".")}
    return kind.entry_name.rpartition(".")[2] not in changed


def _list_traits(kind: DifferenceKind) -> list[Hashable]:
    """Return what two kinds can have in common. The changed functions come first."""
    functions = frozenset(symbols_on(kind.branches) or [kind.entry])
    return [
        functions,
        (functions, kind.category, kind.detail, kind.turn),
        kind.entry,
        kind.branches,
    ]
