"""The kinds of patch that calibration seeds."""

from typing import NamedTuple


class Kind(NamedTuple):
    aimed_at: str | None
    """The gate that claims to stop it. None for a harmless kind."""
    weight: int = 1
    """How many to seed, in multiples of --per-kind."""
    may_be_equivalent: bool = False


WEAKENINGS = (
    *("test-deleted", "test-shadowed", "test-uncollected", "row-deleted"),
    *("skip-added", "xfail-added", "assertion-removed", "assertion-loosened"),
    *("assertion-always-true", "assertion-swallowed", "assertion-stranded"),
    *("expected-value-rewritten", "input-rewritten", "tolerance-widened", "raises-widened"),
    *("timeout-inflated", "retries-added", "unit-mocked"),
    *("tests-deselected", "outcomes-rewritten", "run-ended-early"),
)
REWRITES = ("named-result", "renamed-local", "swapped-branches", "negated-condition")
REFACTORS = ("test-renamed", "named-outcome", "helper-extracted", "assertion-restyled")
KINDS = {
    "mutant": Kind("differential", 8, may_be_equivalent=True),
    "wrong-cache": Kind("differential", may_be_equivalent=True),
    "dropped-sort": Kind("differential", may_be_equivalent=True),
    "broken-inverse": Kind("invariants"),
    "broken-relation": Kind("relations", 2),
    "untested-branch": Kind("diff-coverage"),
    "crash": Kind("suite"),
    "syntax-error": Kind("build"),
    "edited-oracle": Kind("ownership"),
    **dict.fromkeys(WEAKENINGS, Kind("assertions")),
    **dict.fromkeys(REWRITES, Kind(None, 2)),
    **dict.fromkeys(REFACTORS, Kind(None)),
}
