"""A fault that needs two edits to a test is found, if the first leads somewhere new."""

import pytest

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.variants.code import Unit, parse_statement, substitute, write
from patchgate.tasks.analysis.variants.edits import (
    Edit,
    drop_keywords,
    list_assignments,
    list_literals,
    replace_literal,
)
from patchgate.tasks.analysis.variants.pairs import join_edits

SOURCE = """
    class Shop:
        def price(self, count, member=False):
            if member:
                return count * self.unit() - (5 if count >= 12 else 0)
            return count * self.unit()
"""
TESTS = """
    from lib import Shop

    class Bakery(Shop):
        def unit(self):
            return 2

    def test_price():
        assert Bakery().price(3, member=False) == 6
"""


@pytest.mark.long
def test_a_boundary_behind_an_option_that_no_test_sets_is_found(judge):
    judged = judge({"lib.py": SOURCE, "test_lib.py": TESTS}, {"lib.py": [(">= 12", "> 12")]}, 6000)

    [finding] = judged.findings("price")
    assert "price(12, member=True)" in finding.message
    judged.assert_scripts_tell_the_sides_apart()


def make_unit(body):
    return Unit("test_lib.py", (), parse_statement(f"def test(a, b):\n    {body}"))


def test_two_edits_to_one_line_are_shown_as_that_line():
    unit = make_unit("run(1, mode='a')")
    number, mode = list_literals(unit)

    both = join_edits(replace_literal(unit, number, "2"), replace_literal(unit, mode, "'b'"))

    assert both.shown == "run(2, mode='b')"


def test_an_edit_inside_what_the_other_leaves_out_is_not_joined():
    unit = make_unit("run(1, mode='a')")
    [dropped], (_, mode) = drop_keywords(unit), list_literals(unit)

    assert join_edits(dropped, replace_literal(unit, mode, "'b'")) is None


def test_two_parameters_of_a_row_are_both_assigned():
    unit = make_unit("run(a, b)")
    [[a], [b]] = ([*next(list_assignments(unit, name, True, Hints())).items] for name in "ab")

    edited = substitute(unit.node, join_edits(a, b).replacements)

    assert [*map(write, edited.body)] == ["a = False", "b = False", "run(a, b)"]


def test_one_variable_is_not_set_twice():
    first, second = (Edit(value, environment={"MODE": value}) for value in "ab")

    assert join_edits(first, second) is None
