"""Which of the invariants gate's findings a person may accept."""

from patchgate.core.models.evidence import Finding


def is_a_guess(finding: Finding) -> bool:
    """What a team registered is changed in the registry. The rest is patchgate's own idea."""
    return finding.kind == "unsampled-path" or finding.kind.startswith("discovered-")
