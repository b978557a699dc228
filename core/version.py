"""Which patchgate this is."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from patchgate.core.digest import digest_of, sha256

JUDGING_FOLDERS = ("core", "containers", "tasks")


@cache
def code_digest() -> str:
    """Return a digest of the code that judges, so that we reuse nothing that other code stored."""
    root = Path(__file__).parent.parent
    files = sorted(path for name in JUDGING_FOLDERS for path in (root / name).rglob("*.py"))
    return digest_of([sha256(path.read_bytes()) for path in files])


@cache
def tool_versions() -> dict[str, str]:
    """Return the versions of the host's tools. The environment's pins list the sandbox's."""
    packages = {name: version(name) for name in ("patchgate", "hypothesis", "uv")}
    return {**packages, "code": code_digest()[:12], "python": platform.python_version()}
