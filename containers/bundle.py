"""The guest's files, which are sent at each start so that no environment holds a copy."""

from functools import cache
from pathlib import Path

from patchgate.core.digest import digest_of

# In a sandbox these two folders make up the package `_patchgate`. The underscore keeps it apart
# from a project that imports patchgate itself.
SHIPPED_FOLDERS = ("guest", "protocol")
BOOT_VARIABLES = {"LANG": "C.UTF-8", "TZ": "UTC", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}


@cache
def guest_files() -> dict[str, str]:
    """Return the text of each file by its path in the sandbox."""
    here = Path(__file__).parent
    files = {"_patchgate/__init__.py": ""}
    for folder in SHIPPED_FOLDERS:
        for path in sorted((here / folder).rglob("*.py")):
            files[f"_patchgate/{path.relative_to(here).as_posix()}"] = path.read_text("utf-8")
    return files


@cache
def guest_version() -> str:
    """Return a digest of the guest's code, for the keys of results that depend on it."""
    return digest_of(guest_files())


def boot_arguments() -> list[str]:
    """Return the arguments that make Python start a guest.

    `-S` skips the `site` module, so that no dependency's start-up hook runs in the server.
    """
    return ["-S", "-s", "-c", guest_files()["_patchgate/guest/boot.py"]]
