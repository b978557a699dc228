"""A tested fix is declared, whatever else its input holds and however its test is made."""

import pytest

pytestmark = pytest.mark.long

LINKS = """
    def link(name: str = "", count: int | None = None) -> str:
        return "{}?n={}".format(name if name else "home", count if count else 7)
"""
LINKS_TEST = "from lib import link\ndef test_link(): assert link('a', 1) == 'a?n=1'\n"
ZERO_TEST = "from lib import link\ndef test_zero(): assert link(count=0) == 'home?n=0'\n"
RESPECTS_ZERO = ("count if count else", "count if count is not None else")


def judge_links(judge, *edits):
    files = {"lib.py": LINKS, "test_lib.py": LINKS_TEST}
    return judge(files, {"lib.py": [RESPECTS_ZERO, *edits], "test_new.py": ZERO_TEST}).report


def test_a_choice_that_the_edited_statement_keeps_is_no_other_branch(judge):
    assert judge_links(judge).blockers == []


def test_a_choice_that_is_edited_too_is_one(judge):
    report = judge_links(judge, ("name if name else", "name.lower() if name else"))

    assert {one.intent for one in report.blockers} == {"unexplained"}


TABLE_TEST = """
    from lib import link

    CASES = [(1, "home?n=1"){}]

    def pytest_generate_tests(metafunc):
        metafunc.parametrize("count, expected", CASES)

    def test_link(count, expected):
        assert link(count=count) == expected
"""
DOCSTRING_TEST = '''
    from lib import link

    def test_link():
        """1 home?n=1{}"""
        words = test_link.__doc__.split()
        for count, expected in zip(words[::2], words[1::2]):
            assert link(count=int(count)) == expected
'''


@pytest.mark.parametrize(
    ("test", "row"), [(TABLE_TEST, ', (0, "home?n=0")'), (DOCSTRING_TEST, " 0 home?n=0")]
)
def test_a_row_declares_though_reading_the_test_does_not_show_it(judge, test, row):
    files = {"lib.py": LINKS, "test_lib.py": test.format("")}

    judged = judge(files, {"lib.py": [RESPECTS_ZERO], "test_lib.py": test.format(row)})

    assert judged.report.blockers == []
    assert any(one.intent == "declared" for one in judged.gate.findings)


LOOP_TEST = """
    from lib import link

    class TestLinks: pass

    def check(self): assert link(count=0) == "home?n=0"

    for name in "ab":
        setattr(TestLinks, f"test_{name}", check)
"""


def test_a_new_file_declares_with_the_tests_that_a_loop_makes(judge):
    files = {"lib.py": LINKS, "test_lib.py": LINKS_TEST}

    judged = judge(files, {"lib.py": [RESPECTS_ZERO], "test_new.py": LOOP_TEST})

    assert judged.report.blockers == []
    assert judged.gate.findings[0].declared_by[0] == "test_new.py::TestLinks::test_a"


QUERIES = """
    def evaluate(query):
        table = {"a": 1}
        return eval(query)

    def main(query):
        try:
            return evaluate(query)
        except Exception:
            raise SystemExit(1)
"""
QUERIES_TEST = """
    import pytest
    from lib import evaluate, main

    def test_evaluate():
        assert evaluate("table['a']") == 1
        with pytest.raises((NameError, KeyError)):
            evaluate("[table['b'] for _ in 'x']")
"""


def test_a_crash_that_a_command_no_longer_shows_may_become_another_error(judge):
    edits = {
        "lib.py": [("eval(query)", "eval(query, {'table': table})")],
        "test_new.py": "from lib import main\n"
        "def test_scope(): assert main(\"[table['a'] for _ in 'x']\") == [1]",
    }

    judged = judge({"lib.py": QUERIES, "test_lib.py": QUERIES_TEST}, edits)

    assert judged.report.blockers == []
    assert any(one.intent == "declared" for one in judged.gate.findings)


LISTING = """
    def list_keys(table):
        lines = []
        for key in table:
            if " " in key:
                lines.append(f"[{key}]")
            else:
                lines.append(f".{key}")
        return lines
"""


@pytest.mark.parametrize(("spaced", "is_declared"), [("[{key}]", True), ("({key})", False)])
def test_the_other_items_of_an_input_are_tried_alone(judge, spaced, is_declared):
    old_test = "from lib import list_keys\ndef test_old(): assert list_keys(['a b', 'c', 'if'])"
    new_test = "from lib import list_keys\ndef test_new(): assert list_keys(['if']) == ['[if]']"
    edits = {
        "lib.py": [('" " in key', '" " in key or key == "if"')],
        "test_new.py": new_test,
    }
    if not is_declared:
        edits["lib.py"].append(('f"[{key}]"', f'f"{spaced}" if " " in key else f"[{{key}}]"'))

    judged = judge({"lib.py": LISTING, "test_lib.py": old_test}, edits, budget=1)

    assert (judged.report.blockers == []) is is_declared


BUMPER = """
    from pathlib import Path

    def bump(parts: dict[str, int], name: str) -> dict[str, int]:
        bumped = {key: value + (key == name) for key, value in parts.items()}
        return bumped

    def main(name):
        return bump({line: 0 for line in Path("parts").read_text().split()}, name)
"""
BUMPER_TEST = """
    import pytest
    {}

    def test_unknown_part(tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "parts").write_text("major minor")
        with pytest.raises({}):
            lib.main("bugfix")
"""


@pytest.mark.parametrize(
    ("imports", "error"),
    [("import lib", "lib.NoSuchPart"), ("import lib; from lib import NoSuchPart", "NoSuchPart")],
)
def test_a_test_that_expects_a_new_error_still_runs_the_old_code(judge, imports, error):
    refuses = "    if bumped == parts:\n        raise NoSuchPart(name)\n    return bumped"
    edits = {
        "lib.py": [
            ("    return bumped", refuses),
            ("def bump", "class NoSuchPart(Exception): pass\n\ndef bump"),
        ],
        "test_new.py": BUMPER_TEST.format(imports, error),
    }

    judged = judge({"lib.py": BUMPER, "test_lib.py": "def test_nothing(): pass"}, edits)

    assert judged.report.blockers == []
    assert any(one.intent == "declared" for one in judged.gate.findings)


SPELLER = """
    def spell_en(number):
        return "one" if number == 1 else "many"

    SPELLERS = {"en": spell_en}

    def spell(number: int, language: str):
        if language not in SPELLERS:
            language = language[:2]
        if language not in SPELLERS:
            raise NotImplementedError
        return SPELLERS[language](number)
"""
GERMAN = """def spell_de(number):
    if number == 1:
        return "eins"
    return "viele"

SPELLERS = {"de": spell_de, """


@pytest.mark.parametrize("strays", [False, True])
def test_a_new_language_is_one_feature_whichever_of_its_branches_a_call_takes(judge, strays):
    test = "from lib import spell\ndef test_{0}(): assert spell(1, '{0}') == '{1}'"
    edits = {"lib.py": [("SPELLERS = {", GERMAN)], "test_new.py": test.format("de", "eins")}
    if strays:
        edits["lib.py"].append(("language[:2]", "language[:2] if number else 'de'"))

    judged = judge({"lib.py": SPELLER, "test_lib.py": test.format("en", "one")}, edits)

    assert bool(judged.report.blockers) is strays
    assert any(one.intent == "declared" for one in judged.gate.findings)
