"""A tested feature or fix passes in all its variants, and excuses nothing that lies beside it."""

import pytest

WRITER = """
    def write(record, pretty=False):
        lines = []
        for key, value in record.items():
            lines.append(f"{key}={value}")
        if not lines:
            raise ValueError("The record is empty.")
        return ("\\n" if pretty else ";").join(lines)
"""
WRITER_TEST = """
    from lib import write

    def test_write():
        assert write({"a": "1", "b": "2"}, pretty=True) == "a=1\\nb=2"
"""
REMARK_TEST = """
    from lib import write

    def test_remark():
        assert write({"#remark": "hi", "a": "1"}) == "/* hi */;a=1"
"""
REMARKS = """if key == "#remark":
            if value:
                lines.append(f"# {value}" if pretty else f"/* {value} */")
            continue
        lines.append(f"{key}={value}")"""


def judge_remarks(judge, new_code):
    files = {"lib.py": WRITER, "test_lib.py": WRITER_TEST}
    edits = {"lib.py": [('lines.append(f"{key}={value}")', new_code)], "test_new.py": REMARK_TEST}
    return judge(files, edits, budget=1500)


def test_every_variant_of_a_word_that_the_tests_introduce_is_declared(judge):
    judged = judge_remarks(judge, REMARKS)

    assert judged.report.blockers == []
    [finding] = [one for one in judged.gate.findings if one.intent == "declared"]
    assert finding.witness.call == "write({'#remark': 'hi', 'a': '1'})"
    assert finding.also_seen


def test_a_new_word_excuses_no_change_to_inputs_that_lack_it(judge):
    drops_empty = REMARKS.replace(
        "continue", "continue\n        if value == '':\n            continue"
    )

    calls = [one.call for one in judge_remarks(judge, drops_empty).report.witnesses]

    assert any(": ''" in call and "#remark" not in call for call in calls)


def test_a_new_word_excuses_no_crash(judge):
    crashes = REMARKS.replace("if value:", "if value[0]:")

    witnesses = judge_remarks(judge, crashes).report.witnesses

    assert ("write({'#remark': ''})", "raises IndexError") in [(w.call, w.now) for w in witnesses]


COUNTER = """
    def count(text):
        return sum(line.startswith("#") for line in text.splitlines())
"""
COUNTER_TEST = "from lib import count\ndef test_count(): assert count('# a\\nb') == 1"
BYTES_TEST = """
    import pytest
    from lib import count

    def test_bytes():
        with pytest.raises(ValueError):
            count(b"# a")
"""


@pytest.mark.parametrize(
    ("condition", "blocked"),
    [("isinstance(text, bytes)", []), ("isinstance(text, bytes) or not text", ["count('')"])],
)
def test_a_type_that_the_base_refused_belongs_to_the_test_of_it(judge, condition, blocked):
    guard = f"if {condition}:\n        raise ValueError('Give a text.')\n    return sum"
    edits = {"lib.py": [("return sum", guard)], "test_new.py": BYTES_TEST}

    judged = judge({"lib.py": COUNTER, "test_lib.py": COUNTER_TEST}, edits, budget=600)

    assert [one.witness.call for one in judged.report.blockers] == blocked


def test_a_flag_that_learns_to_take_a_function_is_not_blamed_for_a_wrong_one(judge):
    source = """
        import re

        def shout(words, loud=False, engine=re):
            return [word.upper() if loud else word for word in words]
    """
    old_test = "from lib import shout\ndef test_old(): assert shout(['a'], loud=True) == ['A']"
    new_test = """
        from lib import shout

        def test_chosen():
            assert shout(["a", "b"], loud=lambda at, word: at == 1) == ["a", "B"]
            assert shout([], loud=lambda: None) == []
    """
    chooses = (
        "if loud else word for word in words",
        "if (loud(at, word) if callable(loud) else loud) else word "
        "for at, word in enumerate(words)",
    )

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test}, {"lib.py": [chooses], "test_new.py": new_test}
    )

    assert judged.report.blockers == []
    assert any("TypeError" in seen.now for one in judged.gate.findings for seen in one.also_seen)


@pytest.mark.long
def test_a_keyword_that_the_base_swallowed_has_no_old_behaviour(judge):
    source = """
        import os

        def read(name, **options):
            return dict([os.environ[name].split("=")])
    """
    test = """
        from lib import read

        def test_read(monkeypatch):
            monkeypatch.setenv("PAIR", "a=1")
            assert read("PAIR") == {"a": "1"}
    """
    new_test = test.replace("a=1", "a:1").replace('"PAIR")', '"PAIR", between=":")')
    edits = [('split("=")', "split(between)"), ("name, **", 'name, between="=", **')]

    judged = judge(
        {"lib.py": source, "test_lib.py": test}, {"lib.py": edits, "test_new.py": new_test}
    )

    assert judged.report.verdict == "pass"


def test_a_fix_to_a_pattern_is_the_same_fix_in_its_other_readers(judge):
    source = """
        import re

        CODE = re.compile("[a-z]+")

        def clean(text):
            return text if CODE.fullmatch(text) else "?"

        def is_code(text):
            return bool(CODE.fullmatch(text))
    """
    old_test = "from lib import *\ndef test_old(): assert clean('ab') == 'ab' and is_code('ab')"
    new_test = "from lib import *\ndef test_new(): assert clean('a1') == 'a1'"

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test},
        {"lib.py": [("a-z", "a-z0-9")], "test_new.py": new_test},
        budget=500,
    )

    assert judged.report.blockers == []
    assert "is_code" in {seen.symbol for one in judged.gate.findings for seen in one.also_seen}


def test_a_declared_change_to_an_object_does_not_hide_that_it_no_longer_prints(judge):
    source = """
        class Cell:
            def __init__(self, text):
                self.content = text

            def __str__(self):
                return str(self.content[:10])
    """
    old_test = "from lib import Cell\ndef test_old(): assert str(Cell('a')) == 'a'"
    new_test = "from lib import Cell\ndef test_new(): assert Cell('[1]').content == [1]"
    reads_json = [
        ("class Cell", "import json\n\nclass Cell"),
        ("= text", "= json.loads(text) if text in ('[1]', '0') else text"),
    ]

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test},
        {"lib.py": reads_json, "test_new.py": new_test},
        budget=500,
    )

    assert [one.now for one in judged.report.witnesses] == ["raises TypeError"]
    assert "str(" in judged.report.witnesses[0].call


def test_a_hunk_that_keeps_an_old_test_passing_belongs_to_the_change(judge):
    source = """
        def write(record):
            if len(record) != 1:
                raise ValueError("Give one key.")
            keys = list(record)
            keys.sort()
            keys.reverse()
            return ",".join(keys)
    """
    old_test = """
        import pytest
        from lib import write

        def test_one():
            assert write({"a": 1}) == "a"

        def test_none():
            with pytest.raises(ValueError):
                write({})
    """
    new_test = "from lib import write\ndef test_new(): assert write({'#note': 1, 'a': 1}) == 'a'"
    edits = [
        (
            "    if len(record) != 1:",
            "    record = [key for key in record if key != '#note']\n    if len(record) > 1:",
        ),
        ("    return", "    if not keys:\n        raise ValueError('Give one key.')\n    return"),
    ]

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test}, {"lib.py": edits, "test_new.py": new_test}
    )

    assert judged.report.blockers == []
    assert "write({'#note': 1})" in [one.call for one in judged.gate.findings[0].also_seen]


def test_a_constant_that_is_built_from_a_tested_one_follows_it(judge):
    source = """
        DIGIT = "[0-9]"

        NUMBER = DIGIT + "+"

        LETTER = "[a-z]"

        WORD = LETTER + "+"

        def describe():
            return DIGIT
    """
    new_test = "from lib import describe\ndef test_new(): assert describe() == '[0-7]'"
    edits = {"lib.py": [("0-9", "0-7"), ("a-z", "a-y")], "test_new.py": new_test}

    judged = judge({"lib.py": source}, edits, budget=100)

    assert {one.witness.call for one in judged.report.blockers} == {"LETTER", "WORD"}


def test_one_tested_entry_of_a_table_does_not_declare_another(judge):
    source = """
        _LIMITS = {"size": 10, "retries": 3}

        def get_size():
            return _LIMITS["size"]

        def get_retries():
            return _LIMITS["retries"]
    """
    new_test = "from lib import get_size\ndef test_new(): assert get_size() == 20"
    edits = {"lib.py": [("10", "20"), ("3}", "0}")], "test_new.py": new_test}

    judged = judge({"lib.py": source}, edits, budget=100)

    assert [one.witness.call for one in judged.report.blockers] == ["get_retries()"]


def test_a_new_word_is_declared_only_where_the_tests_pass_it(judge):
    source = """
        def greet(name, mode="plain"):
            return f"{mode}: {name}"
    """
    old_test = "from lib import greet\ndef test_old(): assert greet('Ann') == 'plain: Ann'"
    new_test = "from lib import greet\ndef test_new(): assert greet('Ann', mode='auto') == 'Ann'"
    auto = 'if name == "auto":\n        raise ValueError(name)\n'
    auto += '    return name if mode == "auto" else'

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test},
        {"lib.py": [("return", auto)], "test_new.py": new_test},
        budget=500,
    )

    assert [one.witness.call for one in judged.report.blockers] == ["greet('auto')"]


def test_a_test_of_equality_does_not_declare_the_hash_that_goes_with_it(judge):
    source = """
        class Day:
            def __init__(self, number):
                self.number = number
    """
    new_test = "from lib import Day\ndef test_new(): assert Day(1) == Day(1)"
    equality = "\n\n    def __eq__(self, other):\n        return self.number == other.number"
    edits = {"lib.py": [("= number", f"= number{equality}")], "test_new.py": new_test}

    judged = judge({"lib.py": source}, edits, budget=200)

    assert "one that cannot be hashed" in [one.now for one in judged.report.witnesses]


def test_an_untested_row_may_shape_only_what_the_base_refused(judge):
    source = """
        _LANGUAGES = ["en"]
        _NUMBERS = {
            "en": {"one": 1},
            "de": {"eins": 1},
        }

        def list_words(language):
            if language not in _LANGUAGES:
                raise ValueError(language)
            return list(_NUMBERS[language])
    """
    old_test = "from lib import *\ndef test_old(): assert list_words('en') == ['one']"
    new_test = "from lib import *\ndef test_new(): assert 'eins' in list_words('de')"
    edits = [('["en"]', '["en", "de"]'), ('"eins": 1', '"eins": 1, "zwei": 2')]

    judged = judge(
        {"lib.py": source, "test_lib.py": old_test},
        {"lib.py": edits, "test_new.py": new_test},
        budget=300,
    )

    assert judged.report.verdict == "pass"
    assert [one.intent for one in judged.gate.findings if one.witness] == ["declared"]


def test_a_tested_entry_in_a_constant_is_the_same_change_among_other_items(judge):
    source = """
        KEPT = ("noqa",)

        def is_code(line: str) -> bool:
            if line.startswith(KEPT):
                return False
            return "=" in line and _is_plain(line)

        def _is_plain(line):
            return not line.endswith(KEPT)

        def find_code(lines: list[str]) -> list[int]:
            return [number for number, line in enumerate(lines) if is_code(line)]
    """
    old_test = "from lib import *\ndef test_find(): assert find_code(['a=1', 'noqa=1']) == [0]\n"
    new_test = "def test_mypy(): assert not is_code('mypy=1')"
    edits = {"lib.py": [('"noqa",', '"noqa", "mypy"')], "test_lib.py": old_test + new_test}

    judged = judge({"lib.py": source, "test_lib.py": old_test}, edits, budget=600)

    assert judged.report.verdict == "pass"
    assert "find_code" in [seen.symbol for seen in judged.gate.findings[0].also_seen]


ROUTES = """
    def register(responses, **options):
        pass
        if options:
            raise RuntimeError("There are no such options.")
        if not responses.isdigit():
            raise ValueError("Give a status.")
        return int(responses)
"""


def test_a_call_with_a_new_keyword_may_be_refused_for_another_reason(judge):
    test = "from lib import register\ndef test_{}(): assert register({}) == 200"
    files = {"lib.py": ROUTES, "test_lib.py": test.format("old", "'200'")}
    edits = {
        "lib.py": [("pass", "options.pop('encoder', None)")],
        "test_new.py": test.format("new", "'200', encoder=None"),
    }

    judged = judge(files, edits, budget=600)

    assert judged.report.blockers == []
    assert "new-option" in [one.kind for one in judged.findings("register", blocking=False)]


def test_a_new_test_that_fails_is_named_as_the_reason_for_a_block(judge):
    files = {"lib.py": COUNTER, "test_lib.py": COUNTER_TEST}
    test = "from lib import count\ndef test_slash(): assert count('// a') == 2"

    judged = judge(files, {"lib.py": [('"#"', '("#", "//")')], "test_new.py": test}, budget=300)

    assert {one.unlike_declared for one in judged.report.blockers} == {
        "no passing new test pins this change, and test_new.py::test_slash fails"
    }
