"""How much patchgate reads. The limits, in docs/reference/limits.md, are far above real use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from patchgate.core.errors import UsageError

MEGABYTE = 1 << 20
MAX_PATCH_BYTES = 32 * MEGABYTE
MAX_PATCH_LINES = 1_000_000
MAX_CHANGED_FILES = 20_000
MAX_CHANGED_BYTES = 128 * MEGABYTE
MAX_NESTING = 64
MAX_PATH_BYTES = 1024
MAX_NAME_BYTES = 255
MAX_MAIL_PARTS = 20
MAX_SEARCH_STEPS = 5_000_000
MAX_APPLY_SECONDS = 60
MAX_PROJECT_FILES = 200_000
MAX_PROJECT_BYTES = 1024 * MEGABYTE


def patch_too_large_error(cause: str) -> UsageError:
    return UsageError(
        "patch-too-large",
        f"The patch {cause}.",
        "Split it, or leave generated files out of it (in a working tree, through .gitignore).",
    )


def _project_too_large_error(cause: str) -> UsageError:
    return UsageError(
        "project-too-large",
        f"The project {cause}.",
        "Name the subfolder that holds the Python project as REPO.",
    )


@dataclass
class SizeBudget:
    """Counts work against the limits. Charge it before reading or unpacking, to refuse early."""

    of_project: bool = False
    files: int = 0
    size: int = 0
    steps: int = 0
    """Keeps the search for misplaced hunks from growing with the square of a patch's size."""

    def charge(self, *, files: int = 0, size: int = 0, steps: int = 0) -> None:
        self.steps += steps
        if self.steps > MAX_SEARCH_STEPS:
            raise patch_too_large_error(f"takes more than {MAX_SEARCH_STEPS:,} steps to apply")
        self.files += files
        self.size += size
        if self.of_project:
            max_files, max_size, refusal = (
                MAX_PROJECT_FILES,
                MAX_PROJECT_BYTES,
                _project_too_large_error,
            )
        else:
            max_files, max_size, refusal = (
                MAX_CHANGED_FILES,
                MAX_CHANGED_BYTES,
                patch_too_large_error,
            )
        if self.files > max_files:
            raise refusal(f"has more than {max_files:,} files")
        if self.size > max_size:
            raise refusal(f"has more than {max_size // MEGABYTE} MB of file contents")


def check_path(path: str) -> None:
    names = path.encode("utf-8", "surrogateescape").split(b"/")
    if len(names) > MAX_NESTING:
        raise patch_too_large_error(f"nests {path[:60]!r}... more than {MAX_NESTING} levels deep")
    if len(b"/".join(names)) > MAX_PATH_BYTES or max(map(len, names)) > MAX_NAME_BYTES:
        raise patch_too_large_error(
            f"has a path over {MAX_PATH_BYTES} bytes, or a name over {MAX_NAME_BYTES}: "
            f"{path[:60]!r}..."
        )


def split_by_size(sizes: Mapping[str, int], max_bytes: int) -> Iterator[list[str]]:
    """Yield the names in lists of up to `max_bytes`. A larger file gets a list of its own."""
    names: list[str] = []
    total = 0
    for name, size in sizes.items():
        if names and total + size > max_bytes:
            yield names
            names, total = [], 0
        names.append(name)
        total += size
    if names:
        yield names
