"""The findings and table rows that the packaging gate's checks share."""

from typing import Any, Literal, get_args

from patchgate.core.models.evidence import Finding, finding_id
from patchgate.core.models.table import Row

GATE_NAME = "packaging"
Check = Literal[
    "declared", "python", "wheel", "import", "script", "exit-status", "registry", "migrations"
]
CHECKS: tuple[str, ...] = get_args(Check)


def make_row(check: Check, subject: str, ok: bool) -> Row:
    return {"check": check, "subject": subject, "ok": ok}


def make_finding(kind: str, subject: object, message: str, **more: Any) -> Finding:
    """The id depends on `subject` alone, so accepting the finding accepts just that."""
    return Finding(id=finding_id(GATE_NAME, subject), kind=kind, message=message, **more)
