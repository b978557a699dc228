"""An option gets the values that any test or document gives to a keyword of its name."""

import pytest

from patchgate.tasks.analysis.inputs.catalog import Parameter
from patchgate.tasks.analysis.inputs.declared_types import ANY, INT, STR
from patchgate.tasks.analysis.inputs.recipes import literal
from patchgate.tasks.analysis.inputs.samples import Samples
from patchgate.tasks.analysis.inputs.source import write_expression

DOCUMENTS = [
    b'Text("a", style="on blue", pad=(1, 2))\nRule(style=3, pad=[first, 2])',
    b"Pass `Table(style='plain', pad=(...))`, or set my_style='other', or style=chosen.",
]


@pytest.mark.parametrize(
    ("name", "declared", "default", "expected"),
    [
        ("style", STR, "plain", ["'on blue'"]),
        ("style", INT, 0, ["3"]),
        ("style", ANY, "", ["'on blue'", "'plain'"]),
        ("pad", ANY, None, ["(1, 2)"]),
        ("width", ANY, None, []),
    ],
)
def test_only_literals_that_fit_the_option_are_taken(name, declared, default, expected):
    option = Parameter(name, type=declared, optional=True, default=literal(default))

    samples = Samples(lambda: DOCUMENTS).list_for(option)

    assert [write_expression(node, str) for node in samples] == expected
