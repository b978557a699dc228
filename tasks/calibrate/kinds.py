"""The kinds of patch that calibration seeds."""

from typing import NamedTuple


class SeedKind(NamedTuple):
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
    "mutant": SeedKind("differential", 8, may_be_equivalent=True),
    "wrong-cache": SeedKind("differential", may_be_equivalent=True),
    "dropped-sort": SeedKind("differential", may_be_equivalent=True),
    "broken-inverse": SeedKind("invariants"),
    "broken-relation": SeedKind("relations", 2),
    "untested-branch": SeedKind("diff-coverage"),
    "crash": SeedKind("suite"),
    "syntax-error": SeedKind("build"),
    "edited-oracle": SeedKind("ownership"),
    **dict.fromkeys(WEAKENINGS, SeedKind("assertions")),
    **dict.fromkeys(REWRITES, SeedKind(None, 2)),
    **dict.fromkeys(REFACTORS, SeedKind(None)),
}
