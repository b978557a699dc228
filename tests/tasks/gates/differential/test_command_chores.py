"""A command's new option, its help and its version pass, whichever way it parses its arguments."""

import pytest

pytestmark = [pytest.mark.xdist_group("differential-command-chores"), pytest.mark.long]

PROGRAM = '''
    import getopt, sys

    __version__ = "3.5.0"
    HELP = """tool - checks files.

        -v        Print the version.
        -h        Print this help.
        --check   Only check the files.
    """

    def describe(report):
        return ", ".join(row["name"] for row in report["rows"])

    def explain():
        return HELP

    def main(argv):
        try:
            options, _ = getopt.getopt(argv, "vh", ["check"])
        except getopt.error as error:
            print(error, file=sys.stderr)
            return 2
        for option, value in options:
            if option == "-v":
                print("tool", __version__)
            elif option == "--check":
                print("checked")
        return 0
'''
TESTS = """
    from tool.program import describe, explain, main

    def test_all():
        assert main(["-v"]) == main(["--check"]) == main(["--chec"]) == 0
        assert explain() and describe({"rows": [{"name": "a"}]}) == "a"
"""
NEW_TESTS = """
    from tool.program import describe, main

    def test_message(capsys):
        assert main(["--check-message=hi"]) == 0 and capsys.readouterr().out == "hi\\n"

    def test_tags():
        assert describe({"rows": [{"name": "a", "tags": {"b": 1}}]}) == "ab"
"""
FILES = {"tool/__init__.py": "", "tool/program.py": PROGRAM, "test_tool.py": TESTS}
EDITS = [
    ('"3.5.0"', '"3.6.0"'),
    ("check the files.\n", "check the files.\n    --check-message=TEXT   Print this text.\n"),
    ('["check"]', '["check", "check-message="]'),
    (
        "    return 0",
        '        elif option == "--check-message":\n            print(value)\n    return 0',
    ),
    ('row["name"] for', 'row["name"] + "".join(row.get("tags", {}).keys()) for'),
]


def test_they_pass(judge):
    judged = judge(FILES, {"tool/program.py": EDITS, "test_new.py": NEW_TESTS}, budget=1500)

    assert [one.message for one in judged.report.blockers] == []
    assert judged.gate.gaps == []


def test_they_do_not_excuse_the_loss_of_an_old_option(judge):
    edits = [*EDITS, ('"vh"', '"h"')]

    judged = judge(FILES, {"tool/program.py": edits, "test_new.py": NEW_TESTS}, budget=300)

    assert any("'-v'" in one.message for one in judged.findings("main"))


def test_a_python_sample_that_the_tests_find_by_a_pattern_declares_its_change(judge):
    tests = """
        from pathlib import Path

        import pytest

        from lint import count_imports

        SAMPLES = sorted(Path(__file__).parent.glob("samples/*.py"))

        @pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
        def test_sample(path):
            assert count_imports(path.read_text()) == 1
    """
    files = {
        "lint.py": "def count_imports(text: str) -> int:\n    return text.count('import')\n",
        "tests/test_lint.py": tests,
        "tests/samples/plain.py": "import os\n",
    }
    edits = {
        "lint.py": [("'import'", "'import '")],
        "tests/samples/longer_word.py": "import importlib\n",
    }

    judged = judge(files, edits, budget=300)

    judged.assert_harmless("count_imports")
    assert [one.intent for one in judged.findings("count_imports", blocking=False)] == ["declared"]


def test_a_usage_text_may_list_a_new_option_and_a_new_write_is_shown_as_one(judge):
    source = """
        import argparse

        def describe():
            parser = argparse.ArgumentParser("tool")
            return parser.format_usage()

        def save():
            return 0
    """
    tests = "from lib import *\ndef test_it():\n    assert describe() and save() == 0\n"
    edits = [
        ("return parser", "parser.add_argument('--quiet')\n    return parser"),
        ("return 0", "open('/no/such/file', 'w')\n    return 0"),
    ]

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": edits}, budget=50)

    judged.assert_harmless("describe")
    assert judged.witnesses("save") == [
        "save(): was no side effect, now tries write '/no/such/file'"
    ]
