#!/usr/bin/env python3
"""Rewrite the --help blocks of docs/commands.md: python3 scripts/run.py scripts/update_docs.py"""

import re
from pathlib import Path

from click.testing import CliRunner

# The root package has its name only once installed, which the type checker cannot see.
from patchgate.cli.main import main  # pyright: ignore[reportMissingImports]

MANUAL = Path(__file__).resolve().parent.parent / "docs" / "commands.md"


def help_block(match: re.Match[str]) -> str:
    shown = CliRunner().invoke(
        main, [match[1], "--help"], prog_name="patchgate", terminal_width=100
    )
    return f"```text\n{shown.stdout}```"


if __name__ == "__main__":
    pattern = r"(?s)```text\nUsage: patchgate (\w+).*?```"
    MANUAL.write_text(re.sub(pattern, help_block, MANUAL.read_text()))
