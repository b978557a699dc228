"""A patch's own tests declare a difference only if they pin that very kind."""

import pytest

SOURCE = """
    def fee(total):
        if total > 5000:
            return 0
        if total < 0:
            return 1
        return 495

    def checkout(total):
        return f"pay {total + fee(total)}"

    def label(count):
        shown = min(count, 99)
        unit = "item" if count == 1 else "items"
        return f"{shown} {unit}"
"""
TESTS = """
from lib import *

def test_usual():
    assert checkout(100) == "pay 595"
    assert label(2) == "2 items"
"""
FIX = ("> 5000", ">= 5000")


def judged_with(judge, edits, assertion, **options):
    tests = f"{TESTS}\ndef test_new():\n    assert {assertion}\n"
    files = {"lib.py": SOURCE, "test_lib.py": TESTS}
    return judge(files, {"lib.py": edits, "test_lib.py": tests}, budget=1000, **options)


def intents(judged):
    return {f.witness.call: (f.intent, f.blocking) for f in judged.gate.findings if f.witness}


def test_a_declared_change_passes_unless_the_operator_forbids_it(judge):
    judged = judged_with(judge, [FIX], "fee(5000) == 0", allow_declared=False)
    allowed = judged_with(judge, [FIX], "fee(5000) == 0")

    assert intents(judged) == {"fee(5000)": ("declared", True)}
    assert "checkout(5000)" in [seen.call for seen in judged.gate.findings[0].also_seen]
    assert judged.gate.findings[0].declared_by == ["test_lib.py::test_new"]
    assert allowed.report.verdict == "pass"


def test_a_test_that_passes_on_the_base_declares_nothing(judge):
    judged = judged_with(judge, [FIX], "fee(5001) == 0")

    assert intents(judged)["fee(5000)"] == ("unexplained", True)


def test_another_path_through_the_same_function_is_unexplained(judge):
    edits = [FIX, ("return 1", "return 2")]
    judged = judged_with(judge, edits, "fee(5000) == 0")

    assert intents(judged)["fee(5000)"] == ("declared", False)
    assert [(one.was, one.now) for one in judged.report.witnesses] == [("1", "2")]


def test_a_hunk_that_the_test_runs_but_does_not_need_is_unexplained(judge):
    edits = [("count, 99", "count, 50"), ('"items"', '"pieces"')]
    judged = judged_with(judge, edits, "label(3) == '3 pieces'")

    [blocker] = judged.report.blockers
    assert blocker.intent == "unexplained"
    assert blocker.witness.now.startswith("'50 ")


def test_a_cleanup_that_goes_with_its_cause_has_no_part_in_the_change(judge):
    source = """
        def write(rows: list[str]) -> str:
            rows.insert(0, "fps")
            text = ";".join(rows)
            text = text.strip()
            rows.pop(0)
            return text
    """
    edits = [('rows.insert(0, "fps")', "title = 'FPS'"), ("(rows)\n", "([title, *rows])\n")]
    edits.append(("    rows.pop(0)\n", ""))
    test = "from lib import write\ndef test_title(): assert write(['a']) == 'FPS;a'"
    old_test = "from lib import write\ndef test_rows(): assert write(['a']).endswith(';a')"

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test}, {"lib.py": edits, "test_new.py": test}, 100
    )

    assert judged.report.blockers == []


def test_a_new_row_of_an_old_table_declares_too(judge):
    table = """
        import pytest
        from lib import fee

        @pytest.mark.parametrize(("total", "cents"), [(100, 495)])
        def test_fee(total, cents):
            assert fee(total) == cents
    """
    edits = {"lib.py": [FIX], "test_lib.py": [("(100, 495)", "(100, 495), (5000, 0)")]}
    judged = judge({"lib.py": SOURCE, "test_lib.py": table}, edits, budget=300)

    assert judged.report.verdict == "pass"
    assert judged.gate.findings[0].declared_by == ["test_lib.py::test_fee[5000-0]"]


def test_an_old_tests_rule_tells_a_fault_from_the_fix_on_the_same_branch(judge):
    source = """
        def shorten(text, width):
            return text if len(text) <= width else text[:width]
    """
    tests = """
        from lib import shorten

        def test_fits():
            width = 8
            assert len(shorten("a long sentence", width)) <= width
    """
    new_test = 'from lib import *\ndef test_dots(): assert shorten("abcdefgh", 6) == "abc..."'
    edits = {"lib.py": [("text[:width]", 'text[: width - 3] + "..."')], "test_dots.py": new_test}
    judged = judge({"lib.py": source, "test_lib.py": tests}, edits, budget=3000)

    [blocker] = judged.report.blockers
    assert blocker.unlike_declared.startswith("it breaks an old test's rule")
    assert [f.declared_by for f in judged.gate.findings if f.lifted] == [
        ["test_dots.py::test_dots"]
    ]


@pytest.mark.long
def test_a_test_that_starts_the_program_as_a_script_declares_too(judge):
    program = """
        import sys

        def main(words):
            return 0 if words else 1

        if __name__ == "__main__":
            sys.exit(main(sys.argv[1:]))
    """
    test = """
        import subprocess, sys

        def test_usage_error():
            assert subprocess.run([sys.executable, "tool.py"], capture_output=True).returncode == 2
    """
    edits = {"tool.py": [("else 1", "else 2")], "test_tool.py": test}
    judged = judge({"tool.py": program}, edits, budget=100)

    assert judged.report.verdict == "pass"
    assert judged.gate.findings[0].declared_by == ["test_tool.py::test_usage_error"]


def test_a_new_default_is_declared_by_a_call_that_leaves_the_argument_out(judge):
    source = "def pad(text: str, width: int = 4) -> str:\n    return text.ljust(width)"
    test = "from lib import pad\ndef test_wider(): assert pad('a') == 'a     '"
    judged = judge({"lib.py": source}, {"lib.py": [("4", "6")], "test_lib.py": test}, budget=100)

    assert intents(judged) == {"pad('a')": ("declared", False)}


def test_an_input_that_still_fails_belongs_to_the_feature_that_takes_its_form(judge):
    source = """
        def count_rooms(plan):
            if not isinstance(plan, int):
                raise TypeError("give a number")
            return plan
    """
    feature = """if isinstance(plan, str):
        if not plan.isdecimal():
            raise ValueError("give digits")
        return int(plan)
    if not isinstance"""
    old_test = "from lib import *\ndef test_number(): assert count_rooms(2) == 2\n"
    edits = {
        "lib.py": [("if not isinstance", feature)],
        "test_lib.py": old_test + "def test_text(): assert count_rooms('3') == 3",
    }
    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=300)

    assert judged.report.verdict == "pass"
    assert any(seen.now == "raises ValueError" for seen in judged.gate.findings[0].also_seen)


def test_each_call_of_one_test_declares_its_own_change(judge):
    source = """
        class Shelf:
            def put(self, item):
                return item

            def take(self, item):
                return item
    """
    test = """
        import pytest
        from lib import Shelf

        def test_nothing_is_refused():
            shelf = Shelf()
            for method in (shelf.put, shelf.take):
                with pytest.raises(ValueError):
                    method("")
    """
    guard = '\n        if item == "":\n            raise ValueError("empty")'
    edits = [(header, header + guard) for header in ("put(self, item):", "take(self, item):")]

    judged = judge({"lib.py": source}, {"lib.py": edits, "test_lib.py": test}, budget=100)

    assert judged.report.verdict == "pass"
    [finding] = judged.gate.findings
    assert {seen.symbol for seen in (finding, *finding.also_seen)} == {"Shelf.put", "Shelf.take"}


def test_an_old_check_may_judge_a_declared_value_either_way(judge):
    source = """
        def pick(wanted: str = "", allowed: tuple[str, ...] = ("red", "blue")) -> str:
            colour = "red"
            if colour not in allowed:
                raise LookupError(colour)
            return colour
    """
    old_test = 'from lib import *\ndef test_red(): assert pick("", ("red",)) == "red"\n'
    new_test = 'def test_blue(): assert pick("blue", ("red", "blue")) == "blue"'
    edits = {"lib.py": [('= "red"', '= wanted or "red"')], "test_lib.py": old_test + new_test}

    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=600)

    assert judged.report.verdict == "pass"
    assert any(seen.now == "raises LookupError" for seen in judged.gate.findings[0].also_seen)


@pytest.mark.parametrize("tested", ["read_fields", "count_fields"])
def test_a_fix_that_takes_one_input_does_not_declare_that_another_is_refused(judge, tested):
    source = """
        import re

        def read_fields(text: str) -> list[str]:
            fields = re.findall(r"<(.+?)>", text)
            if not all(re.fullmatch(r"\\w+(<\\w+>)?", field) for field in fields):
                raise ValueError(text)
            return fields

        def count_fields(text: str) -> int:
            return len(read_fields(text))
    """
    old_test = 'from lib import *\ndef test_one(): assert read_fields("<a>") == ["a"]\n'
    new_test = f'def test_nested(): assert {tested}("<list<a>>")'
    edits = {"lib.py": [(".+?", ".+")], "test_lib.py": old_test + new_test}

    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=600)

    assert "raises ValueError" in [finding.witness.now for finding in judged.report.blockers]


def test_an_argument_that_both_sides_refuse_is_no_second_change(judge):
    source = """
        import codecs

        def decode(data: bytes, charset: str) -> str:
            return data.decode(charset)
    """
    old_test = "from lib import *\ndef test_plain(): assert decode(b'a', 'ascii') == 'a'\n"
    old_test += "def test_empty(): assert decode(b'', 'ascii') == ''\n"
    fix = 'data.decode(codecs.lookup(charset).name.replace("ascii", "cp1252"))'
    edits = {
        "lib.py": [("data.decode(charset)", fix)],
        "test_lib.py": old_test + "def test_euro(): assert decode(b'\\x80', 'ascii') == '\\u20ac'",
    }
    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=400)

    assert judged.report.blockers == []
    assert "bad-argument" in [finding.kind for finding in judged.gate.findings]


def test_the_items_around_a_fixed_one_do_not_make_it_another_change(judge):
    source = """
        def tidy(words: list[str]) -> list[str]:
            kept = []
            for word in words:
                if word == "tab":
                    word = "-"
                kept.append(word)
            return kept
    """
    fixed = """if len(word) == 3 and word.lower() == "tab":
            word = "-"
        else:
            word = word[:]"""
    old_test = "from lib import *\ndef test_two(): assert tidy(['tab', 'a']) == ['-', 'a']\n"
    edits = {
        "lib.py": [('if word == "tab":\n            word = "-"', fixed)],
        "test_lib.py": old_test + "def test_capital(): assert tidy(['Tab']) == ['-']",
    }
    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=600)

    assert judged.report.blockers == []
    assert [one.intent for one in judged.gate.findings if one.intent] == ["declared"]


def test_a_generators_new_crash_is_not_part_of_its_tested_change(judge):
    source = """
        def initials(names: list[str]):
            for name in names:
                yield name[:1]
    """
    test = "from lib import *\ndef test_big(): assert list(initials(['ada'])) == ['A']"
    edits = {"lib.py": [("name[:1]", "name[0].upper()")], "test_lib.py": test}

    [blocker] = judge({"lib.py": source}, edits, budget=300).report.blockers

    assert (blocker.kind, blocker.witness.call) == ("exception", "list(initials(['']))")


def test_a_constant_is_declared_by_the_test_that_needs_its_new_value(judge):
    source = """
        SIZES = ("small", "large")

        COLOURS = ("red",)

        def is_known(table: str, value: str) -> bool:
            return value in globals().get(table, ())
    """
    test = "from lib import *\ndef test_huge(): assert is_known('SIZES', 'huge')"
    edits = {"lib.py": [('"large"', '"large", "huge"'), ('"red"', '"blue"')], "test_lib.py": test}

    judged = judge({"lib.py": source}, edits, budget=100)

    assert [finding.symbol for finding in judged.report.blockers] == ["COLOURS"]


def test_a_crash_that_a_fix_moves_to_another_input_is_unexplained(judge):
    source = """
        def name_month(number: int) -> str:
            return ("January", "February", "March")[number]
    """
    test = "from lib import *\ndef test_last(): assert name_month(3) == 'March'"
    edits = {"lib.py": [("[number]", "[number - 1]")], "test_lib.py": test}

    [blocker] = judge({"lib.py": source}, edits, budget=600).report.blockers

    assert (blocker.witness.call, blocker.witness.now) == ("name_month(-3)", "raises IndexError")


def test_a_result_of_a_declared_new_type_may_lack_the_old_type_s_methods(judge):
    source = """
        def as_many(value):
            return value if isinstance(value, (list, tuple)) else [value]
    """
    old_test = "from lib import *\ndef test_one(): assert as_many(1) == as_many([1]) == [1]\n"
    edits = {
        "lib.py": [("(list, tuple)", "(list, tuple, set)")],
        "test_lib.py": old_test + "def test_set(): assert as_many(set()) == set()",
    }

    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=1000)

    assert judged.report.blockers == []
    assert [one.intent for one in judged.gate.findings if one.intent] == ["declared"]


def test_a_new_operator_is_declared_however_its_operands_were_made(judge):
    source = """
        class Bag(dict):
            def __init__(self, *others, **items):
                for other in others:
                    self.update(other)
                for key, value in items.items():
                    self.put(key, value)

            def put(self, key, value):
                self[key] = value
    """
    operator = "def __or__(self, other):\n        return Bag(self, other)\n\n    def put("
    tests = "from lib import Bag\ndef test_made():\n    assert Bag(a=1) == {'a': 1}\n"
    new_test = "def test_or():\n    assert type(Bag({'a': 1}) | Bag({'b': 2})) is Bag\n"

    judged = judge(
        {"lib.py": source, "test_lib.py": tests},
        {"lib.py": [("def put(", operator)], "test_lib.py": tests + new_test},
        budget=1000,
    )

    assert set(intents(judged).values()) == {("declared", False)}


LETTERS = """
    def add_capitals(letters: list[str]) -> list[str]:
        return letters + [letter.upper() for letter in letters[:1]]

    VOWELS = add_capitals(["a", "e"])
"""


@pytest.mark.long
@pytest.mark.parametrize(("readme", "is_declared"), [("", True), ("Call `add_capitals`.", False)])
def test_a_test_of_a_constant_declares_the_helper_that_builds_it(judge, readme, is_declared):
    test = "import lib\ndef test_vowels(): assert 'E' in lib.VOWELS\n"

    judged = judge(
        {"lib.py": LETTERS, "README.md": readme, "test_old.py": "def test_nothing(): assert 1\n"},
        {"lib.py": [("[:1]", "")], "test_lib.py": test},
        budget=100,
    )

    assert (judged.gate.status == "pass") == is_declared


@pytest.mark.long
def test_a_test_of_a_constant_does_not_declare_that_its_builder_s_result_lost_its_hash(judge):
    source = """
        class Unit:
            def __init__(self, name):
                self.name = name

        def make_unit(name: str) -> Unit:
            return Unit(name)

        METRE = make_unit("m")
    """
    without_hash = 'type("Unit", (Unit,), {"__hash__": None, "is_new": True})(name)'
    edits = {
        "lib.py": [("return Unit(name)", f"return {without_hash}")],
        "test_lib.py": "import lib\ndef test_metre(): assert lib.METRE.is_new\n",
    }

    judged = judge({"lib.py": source, "test_old.py": "def test_one(): assert 1\n"}, edits, 100)

    assert "hashed" in judged.witnesses("make_unit")[0]
