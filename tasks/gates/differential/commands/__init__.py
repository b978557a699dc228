"""The command differential: a program in any language, compared fixture by fixture."""

from .deciding import decide_fixtures
from .examine import compare_commands
from .frozen import frozen_outputs
from .reach import reached_by_fixtures

__all__ = ["compare_commands", "decide_fixtures", "frozen_outputs", "reached_by_fixtures"]
