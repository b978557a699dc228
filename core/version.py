"""Which patchgate this is."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from patchgate.core.digest import digest_of, sha256

JUDGING_FOLDERS = ("core", "containers", "tasks")


@cache
def code_digest() -> str:
    """Covers the guest and the gates, so that nothing stored by other code is taken for ours."""
    root = Path(__file__).parent.parent
    files = sorted(path for name in JUDGING_FOLDERS for path in (root / name).rglob("*.py"))
    return digest_of([sha256(path.read_bytes()) for path in files])


@cache
def tool_versions() -> dict[str, str]:
    """The host's tools. Those inside the sandbox are among the environment's pins."""
    packages = {name: version(name) for name in ("patchgate", "hypothesis", "uv")}
    return {**packages, "code": code_digest()[:12], "python": platform.python_version()}
