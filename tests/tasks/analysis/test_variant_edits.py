import ast

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.inputs.samples import Samples
from patchgate.tasks.analysis.inputs.series import Mixer
from patchgate.tasks.analysis.variants.borrowing import Arguments
from patchgate.tasks.analysis.variants.code import SourceFile
from patchgate.tasks.analysis.variants.edits import list_edits, list_literals

TESTS = """
from shop import Cart, Coupon

def test_plain(monkeypatch):
    monkeypatch.setenv("SHOP", "1")
    cart = Cart("eur")
    cart.close()
    assert cart.total == 0

def test_options(limit):
    Cart("usd", rounding="up", coupon=Coupon(5), limit=limit, expected=3)
"""
FILE = SourceFile("test_shop.py", ast.parse(TESTS))
PLAIN = FILE.units[0]


def test_another_tests_arguments_are_borrowed_and_those_that_the_change_names_come_first():
    hints = Hints(names=frozenset({"coupon"}), nearby_names=frozenset({"rounding"}))

    edits = Mixer(Arguments(FILE, [], Samples()).list_edits(PLAIN, hints))

    assert [edit.shown for edit in edits] == [
        "Cart('eur', coupon=Coupon(5))",
        "Cart('eur', rounding='up')",
        "Cart('usd')",
    ]


def test_a_step_is_left_out_or_repeated_unless_it_isolates_the_test():
    shown = [edit.shown for edit in Mixer(list_edits(PLAIN, FILE, Hints()))]

    steps = [one for one in shown if one.startswith("no ") or one.endswith(" twice")]
    assert steps == ["no cart.close()", "cart.close() twice"]


def test_a_mocks_list_of_answers_is_no_input():
    source = "def test_it():\n    run(Mock(side_effect=[1, 2]), 3)"
    [unit] = SourceFile("test_shop.py", ast.parse(source)).units

    assert [literal.value for literal in list_literals(unit)] == [3]
