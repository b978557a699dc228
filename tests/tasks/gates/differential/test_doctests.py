"""An example in a docstring or a manual declares a change, if the suite runs it."""

import pytest

RUNS_DOCTESTS = '[tool.pytest.ini_options]\naddopts = "--doctest-modules --doctest-glob=*.rst"\n'
CODES = '''
    def compact(code):
        """Leave out the separators.

        >>> compact("12 34")
        '1234'
        """
        code = code.replace(" ", "")
        return code.upper()


    def width(code):
        """
        >>> width("1234")
        4
        """
        return min(len(code), 8)
'''
MANUAL = ">>> from codes import compact\n>>> compact('1 2')\n'12'\n"
OLD_TEST = "from codes import compact\ndef test_compact(): assert compact('1 2') == '12'\n"
FILES = {"codes.py": CODES, "manual.rst": MANUAL, "test_codes.py": OLD_TEST}
FIX = ('replace(" ", "")', 'replace(" ", "").replace("-", "")')
EXAMPLE = ("'1234'\n", "'1234'\n    >>> compact('12-34')\n    '1234'\n")


@pytest.mark.parametrize(
    ("edits", "test"),
    [
        ({"codes.py": [FIX, EXAMPLE]}, "codes.py::codes.compact"),
        (
            {"codes.py": [FIX], "manual.rst": MANUAL + ">>> compact('1-2')\n'12'\n"},
            "manual.rst::manual.rst",
        ),
    ],
    ids=["docstring", "manual"],
)
def test_a_new_example_declares_its_fix(judge, edits, test):
    judged = judge(FILES, edits, budget=300, settings=RUNS_DOCTESTS)

    assert judged.report.blockers == []
    assert [one.declared_by for one in judged.gate.findings if one.intent == "declared"] == [[test]]


def test_a_new_example_excuses_no_other_edit(judge):
    edits = {"codes.py": [FIX, EXAMPLE, ("code.upper()", "code.lower()"), ("8)", "6)")]}

    judged = judge(FILES, edits, budget=600, settings=RUNS_DOCTESTS)

    assert judged.findings("compact")
    assert judged.findings("width")


def test_an_example_that_the_suite_does_not_run_declares_nothing(judge):
    judged = judge(FILES, {"codes.py": [FIX, EXAMPLE]}, budget=300)

    assert [one.intent for one in judged.findings("compact")] == ["unexplained"]


def test_nor_does_an_example_in_a_module_that_the_suite_leaves_out(judge):
    files = FILES | {"run/other.py": '"""\n>>> 1\n1\n"""\n'}
    settings = RUNS_DOCTESTS + 'testpaths = ["run", "test_codes.py"]\n'

    judged = judge(files, {"codes.py": [FIX, EXAMPLE]}, budget=300, settings=settings)

    assert [one.intent for one in judged.findings("compact")] == ["unexplained"]
