"""The command differential: a program in any language, compared fixture by fixture."""

from patchgate.tasks.gates.differential.commands.deciding import decide_fixtures
from patchgate.tasks.gates.differential.commands.examine import compare_commands
from patchgate.tasks.gates.differential.commands.frozen import load_frozen_outputs
from patchgate.tasks.gates.differential.commands.reach import find_changes_reached_by_fixtures

__all__ = [
    "compare_commands",
    "decide_fixtures",
    "find_changes_reached_by_fixtures",
    "load_frozen_outputs",
]
