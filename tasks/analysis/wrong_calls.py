"""Recognises the TypeError for arguments that do not fit a function's parameters."""

import re

WRONG_FORM_OF_CALL = re.compile(
    r"(?P<name>[\w.]*)\(\) "
    r"(missing \d+ required |takes .* positional argument|got (an unexpected|multiple|some) )"
)
"""It matches Python's message. The function then never ran."""
