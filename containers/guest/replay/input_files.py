"""Makes the files that a call takes as its input.

A witness's script may carry this file.
"""

import os

WRITTEN_AT = 1_700_000_000


def write_file(name: str, text: str) -> str:
    """Write the file into the working folder, with the same time on both sides. Return its name."""
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    os.utime(name, (WRITTEN_AT, WRITTEN_AT))
    return name
