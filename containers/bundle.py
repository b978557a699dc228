"""The guest's files, which are sent at each start so that no environment holds a copy."""

from functools import cache
from pathlib import Path

from patchgate.core.digest import digest_of

GUEST = Path(__file__).with_name("guest")


@cache
def guest_files() -> dict[str, str]:
    return {
        f"_patchgate/{path.relative_to(GUEST).as_posix()}": path.read_text("utf-8")
        for path in sorted(GUEST.rglob("*.py"))
    }


@cache
def guest_version() -> str:
    return digest_of(guest_files())


def boot_arguments() -> list[str]:
    """Without `site`, no dependency's start-up hook runs in the server."""
    return ["-S", "-s", "-c", guest_files()["_patchgate/boot.py"]]


BOOT_VARIABLES = {"LANG": "C.UTF-8", "TZ": "UTC", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
