"""Faults that show only when a test is given another test's option, class or steps."""

import pytest

SOURCE = """
    import typing

    class Form:
        def check(self, value, choices=None, strict=True):
            self.prepare()
            if strict and value not in choices:
                return "unknown"
            return "fine"

    def list_defaults(model):
        return {name: getattr(model, name) for name in model.__annotations__}

    def count_slots(model):
        [hint] = typing.get_type_hints(model).values()
        return len([one for one in typing.get_args(hint) if one is not ...])

    class Basket:
        items = ()

        def add_gift(self):
            self.items += (self.gift,)
"""
TESTS = """
from typing import List

import pytest

from lib import *

class OwnForm(Form):
    def prepare(self):
        pass

class OwnBasket(Basket):
    gift = "pear"

class Options:
    retries: int = 3

class Tags:
    names: List[str]

def test_strict():
    assert OwnForm().check("a", choices=["b"]) == "unknown"

def test_defaults():
    assert list_defaults(Options) == {"retries": 3}

def test_slots():
    assert count_slots(Tags) == 1

def test_basket():
    basket = OwnBasket()
    basket.add_gift()
    assert basket.items == ("pear",)
"""
NEW_TEST = """
def test_no_choices():
    with pytest.raises(TypeError, match="needs choices"):
        OwnForm().check("a")
"""
EDITS = {
    "lib.py": [
        (
            "        if strict and",
            '        if choices is None:\n            raise TypeError("It needs choices.")\n'
            "        if strict and",
        ),
        ("in model.__annotations__}", "in model.__annotations__ if getattr(model, name)}"),
        ("[one for one in typing.get_args(hint) if one is not ...]", "typing.get_args(hint)[:2]"),
        ("self.items +=", "self.items ="),
    ],
    "test_lib.py": TESTS + NEW_TEST,
}

pytestmark = [pytest.mark.xdist_group("varied tests"), pytest.mark.long]


@pytest.fixture(scope="module")
def judged(judge):
    return judge({"lib.py": SOURCE, "test_lib.py": TESTS}, EDITS, budget=6000)


def list_shown(judged, name):
    findings = judged.findings(name)
    return [f.message for f in findings] + [seen.call for f in findings for seen in f.also_seen]


def test_a_test_of_a_new_message_does_not_declare_a_refusal_under_another_option(judged):
    [finding] = judged.findings("check")

    assert "strict=False" in finding.message
    assert finding.witness.now == "raises TypeError"


def test_a_field_of_a_class_at_the_top_of_the_file_gets_other_values(judged):
    assert any("retries: int = 0 in Options" in one for one in list_shown(judged, "list_defaults"))


def test_a_list_in_an_annotation_becomes_a_tuple_of_any_length(judged):
    assert any("Tuple[str, ...]" in one for one in list_shown(judged, "count_slots"))


def test_a_step_is_taken_twice(judged):
    assert any("basket.add_gift() twice" in one for one in list_shown(judged, "add_gift"))


def test_the_scripts_show_each_difference(judged):
    judged.assert_scripts_tell_the_sides_apart()


FLICKERS = """
    import os

    # Like a set, the list has one order under the first few hash seeds, and then another.
    _IS_FLIPPED = int(os.environ["PYTHONHASHSEED"]) > 8

    def list_kinds(connection, kinds):
        return sorted(kinds, reverse=_IS_FLIPPED)
"""


@pytest.mark.long
def test_a_new_order_is_no_witness_if_the_base_has_it_under_another_hash_seed(judge):
    test = """
        import sqlite3, lib
        def test_kinds():
            assert len(lib.list_kinds(sqlite3.connect(":memory:"), ["a", "b"])) == 2
    """
    edits = [("reverse=_IS_FLIPPED", "reverse=not _IS_FLIPPED")]

    judged = judge({"lib.py": FLICKERS, "test_lib.py": test}, {"lib.py": edits}, budget=60)

    assert judged.report.blockers == []
