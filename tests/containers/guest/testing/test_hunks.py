"""Each scenario really runs under coverage."""

import base64
import runpy
from textwrap import dedent

import coverage
import pytest

from patchgate.containers.guest.testing.hunks import measure_hunks


@pytest.fixture
def hunks(tmp_path):
    def hunks(old, new, calls="", config=None, path="shop.py"):
        old, new = (dedent(t).lstrip("\n").encode() if type(t) is str else t for t in (old, new))
        file = tmp_path / "shop.py"
        file.write_bytes(new)
        meter = coverage.Coverage(
            data_file=None, config_file=False, branch=True, include=[str(file)]
        )
        meter.start()
        try:
            exec(calls, runpy.run_path(str(file)))
        finally:
            meter.stop()
        files = {
            path: {
                "old": base64.b64encode(old).decode(),
                "new": base64.b64encode(new).decode(),
                "arcs": meter.get_data().arcs(str(file)),
            }
        }
        answer = measure_hunks(files, config or {})
        assert not answer["unreadable"]
        return [(h["symbol"], h["reached"], h["unrun"], h["untaken"]) for h in answer["hunks"]]

    return hunks


FEE = """
    def fee(total):
        if total < 0:
            raise ValueError(
                "negative"
            )
        return 495
    """
LABEL = """
    def label(size):{}
        return str(size)
    """


def test_a_continuation_line_belongs_to_its_statement(hunks):
    new = FEE.replace("negative", "below zero")
    fails = "try: fee(-1)\nexcept ValueError: pass"

    assert hunks(FEE, new, "fee(1)") == [("fee", False, [3], [])]
    assert hunks(FEE, new, fails) == [("fee", True, [], [])]


def test_a_new_condition_must_go_both_ways(hunks):
    new = FEE.replace("return 495", "if total > 50:\n            total = 0\n        return 495")

    assert hunks(FEE, new, "fee(99)") == [("fee", True, [], [(6, 8)])]
    assert hunks(FEE, new, "fee(99), fee(1)") == [("fee", True, [], [])]


def test_layout_comments_docstrings_and_order_change_nothing(hunks):
    new = '''
    def label(size):
        return str(size)

    def fee(total):
        """What shipping costs."""
        if (total < 0):  # refunds
            raise ValueError('negative',)
        return 495
    '''

    assert hunks(FEE + LABEL.format(""), new) == []
    assert hunks(FEE, dedent(FEE).replace("\n", "\r\n").encode()) == []


def test_renaming_or_decorating_a_function_leaves_its_body_alone(hunks):
    decorated = "import functools\n@functools.lru_cache(\n    maxsize=2)" + dedent(FEE)

    assert hunks(FEE, FEE.replace("fee", "cost")) == [("cost", True, [], [])]
    assert hunks(FEE, decorated) == [("", True, [], []), ("fee", True, [], [])]


@pytest.mark.parametrize("body", ["\n    return size", " return size"])
def test_defining_a_function_is_not_running_it(hunks, body):
    new = f"{dedent(FEE)}\ndef label(size):{body}\n"

    assert [reached for _, reached, *_ in hunks(FEE, new)] == [False]
    assert hunks(FEE, new, "label(1)") == [("label", True, [], [])]


def test_a_new_elif_does_not_change_the_ones_after_it(hunks):
    old = "def f(x):\n  if x == 1:\n    return 1\n  elif x == 3:\n    return 3\n"
    new = old.replace("  elif", "  elif x == 2:\n    return 2\n  elif")

    assert hunks(old, new, "f(2), f(9)") == [("f", True, [], [])]


def test_moving_a_statement_into_a_block_changes_it(hunks):
    old = "def f(x):\n  if x:\n    x += 1\n  x += 2\n"

    assert hunks(old, old.replace("  x += 2", "    x += 2"), "f(0)") == [("f", False, [4], [])]


@pytest.mark.parametrize(
    "header",
    [
        "def label(size):  # pragma: no cover",
        "def label(size, note='# pragma: no cover'):",
        "def label(size):  # ): ...",
    ],
)
def test_an_exclusion_that_the_patch_adds_hides_nothing(hunks, header):
    new = f"{dedent(FEE)}{header}\n    return str(size)\n"

    assert hunks(FEE, new) == [("label", False, [8], [])]


def test_a_new_no_branch_pragma_hides_nothing_and_an_old_one_counts(hunks):
    plain = "def f(x):\n  if x > 1:\n    x = 0\n  return x\n"
    marked = plain.replace("1:", "1:  # pragma: no branch")

    assert hunks(plain, marked.replace(">", ">="), "f(5)") == [("f", True, [], [(2, 4)])]
    assert hunks(marked, marked.replace(">", ">="), "f(5)") == [("f", True, [], [])]


def test_a_pragma_of_the_base_still_counts_when_its_code_is_edited(hunks):
    old = LABEL.format("  # pragma: no cover")

    assert hunks(old, old.replace("str(", "repr(")) == []
    assert hunks(old, old.replace("size", "count")) == []


def test_a_pragma_cannot_be_handed_on_to_new_code(hunks):
    marked = LABEL.format("  # pragma: no cover")
    new = LABEL.format("") + marked.replace("label", "labels")

    assert [symbol for symbol, *_ in hunks(marked, new)] == ["labels"]


def test_the_settings_of_the_base_count(hunks):
    new = FEE.replace("negative", "below zero")
    excluding = {"pyproject.toml": '[tool.coverage.report]\nexclude_also = ["raise ValueError"]'}
    omitting = {".coveragerc": "[run]\nomit = vendor/*"}

    assert hunks(FEE, new, config=excluding) == []
    assert hunks(FEE, new, config=omitting, path="vendor/shop.py") == []
    assert hunks(FEE, new, config=omitting) == [("fee", False, [3], [])]
    assert hunks(FEE, new, config={".coveragerc": "[[broken"}) == [("fee", False, [3], [])]


def test_an_encoding_is_no_change(hunks):
    text = 'def name():\n    return "Café"\n'
    latin = f"# coding: latin-1\n{text}".encode("latin-1")

    assert hunks(latin, text.encode("utf-8-sig")) == []
    assert hunks(latin, latin.replace(b"Caf", b"Th")) == [("name", False, [3], [])]


def test_code_for_type_checkers_needs_no_test(hunks):
    old = "import typing as t\n"
    new = f"{old}if t.TYPE_CHECKING:\n    import os\ndef stub(x): ...\ndef real(x):\n    return x\n"
    own_exclusions = {".coveragerc": "[report]\nexclude_lines = never"}

    assert hunks(old, new, config=own_exclusions) == [("real", False, [6], [])]


def test_source_that_is_not_in_its_declared_encoding_is_named_with_the_line():
    old, new = b"a = 1\n", "a = 1\nb = 2\nc = 'Łódź'\n".encode("cp1250")
    sides = {"old": base64.b64encode(old), "new": base64.b64encode(new), "arcs": []}

    answer = measure_hunks({"shop.py": sides}, {})

    assert answer["unreadable"] == {"shop.py": "line 3 is not UTF-8; save it as that"}


@pytest.mark.parametrize(
    ("condition", "is_asked_for"),
    [
        ("sys.platform == 'win32'", False),
        ("sys.version_info < (3, 8)", False),
        ("x and sys.platform.startswith('darwin')", False),
        ("sys.version_info >= (3, 8) and x", True),
        ("sys.platform == 'win32' or x", True),
    ],
)
def test_a_branch_that_cannot_run_here_needs_no_test(hunks, condition, is_asked_for):
    old = f"import sys\ndef f(x):\n  if {condition}:\n    return 1\n  return 2\n"

    found = hunks(old, old.replace("return 1", "return 3"), "f(0)")

    assert found == [("f", False, [4], [])] * is_asked_for


def test_nor_does_a_decorated_function_for_another_python(hunks):
    old = "import functools, sys\n"
    new = f"{old}if sys.version_info < (3,):\n  @functools.cache\n  def f():\n    return 1\n"

    assert hunks(old, new) == [("", True, [], [])]


@pytest.mark.parametrize("condition", ["sys.version_info >= (3,)", "hasattr(ast, 'unparse')"])
def test_what_follows_the_early_return_for_this_python_needs_no_test(hunks, condition):
    old = f"""
        import ast, sys
        def show(node):
            if {condition}:
                return "new"
            return "old"
    """

    assert hunks(old, old.replace('"old"', '"older"'), "show(1)") == []


def test_what_follows_the_early_return_for_another_python_needs_a_test(hunks):
    old = """
        import ast
        def show(node):
            if hasattr(ast, "gone"):
                return "old"
            return "new"
    """

    assert hunks(old, old.replace('"new"', '"newer"')) == [("show", False, [5], [])]


def test_a_parameter_that_is_named_like_a_standard_module_excuses_nothing(hunks):
    old = """
        import time
        def show(time):
            if hasattr(time, "isoformat"):
                return "old"
    """

    assert hunks(old, old.replace('"old"', '"new"'), "show(1)") == [("show", False, [4], [])]


def test_only_bindings_are_excused_after_an_optional_import_that_fails(hunks):
    new = """
        KINDS = (list,)
        try:
            import not_installed
            KINDS += (not_installed.Array,)
            not_installed.register(KINDS)
        except ImportError:
            pass
    """

    assert [unrun for _, _, unrun, _ in hunks("KINDS = (list,)\n", new)] == [[5]]


@pytest.mark.parametrize(("error", "unrun"), [("ImportError", []), ("OSError", [4, 5])])
def test_another_way_to_what_an_import_provides_needs_no_test(hunks, error, unrun):
    new = f"""
        try:
            from os import getcwd
            HOME = getcwd()
        except {error}:
            HOME = str(".")
    """

    assert [line for hunk in hunks("", new) for line in hunk[2]] == unrun


UNTESTED = """
import logging
log = logging.getLogger(__name__)
def fee(total, rate=1):
    if total < 0:
        {}
    return 495
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("raise KeyError('low')", "text = 'low'; raise KeyError(text)", True),
        ("raise KeyError('low')", "text = 'bad'; raise KeyError(text)", False),
        ("raise KeyError('low')", "rate = 'low'; raise KeyError(rate, rate)", False),
        ("return '%s at %r' % (total, rate)", "return f'{total} at {rate!r}'", True),
        ("return '%s at %r' % (total, rate)", "return f'{rate} at {total!r}'", False),
        ("return '%d' % total", "return f'{total}'", False),
        ("return '{0:>4} {r}'.format(total, r=rate)", "return f'{total:>4} {rate}'", True),
        ("return '{} {}'.format(total, rate)", "return f'{total} {rate}'", True),
        ("return f'{total}'", "return '{} {}'.format(total)", False),
        ("return f'{total}'", "return '%s %s' % total", False),
        ("return u'low'", "return f'low'", True),
        ("logging.warning('low')", "log.warning('low')", True),
        ("logging.warning('low')", "logger.warning('low')", False),
        ("logging.warning('low')", "log.warning(lwo)", False),
    ],
)
def test_an_untested_line_may_be_respelled(hunks, old, new, is_same):
    found = hunks(UNTESTED.format(old), UNTESTED.format(new), "fee(1)")

    assert found == ([] if is_same else [("fee", False, [5], [])])


@pytest.mark.parametrize(
    "body",
    [
        "if size == 1:\n        return 'S'\n    else:\n        assert_never(size)",
        "match size:\n        case 1: return 'S'\n        case _:\n            assert_never(size)",
    ],
)
def test_no_test_has_to_reach_assert_never(hunks, body):
    def is_covered(header):
        new = f"{header}\ndef label(size):\n    {body}\n"
        return not any(unrun or untaken for *_, unrun, untaken in hunks("", new, "label(1)"))

    assert is_covered("from typing import assert_never")
    assert not is_covered("assert_never = print")


def test_a_demo_needs_no_test_but_a_program_does(hunks):
    demo = "if __name__ == '__main__':\n" + "    print('A red line')\n" * 8
    program = demo + "    print(input())\n"

    assert hunks(demo, demo + "    print('One more')\n") == []
    assert hunks(demo, demo + "    print(1 / 0)\n") == [("", False, [10], [])]
    assert hunks(program, program + "    print('One more')\n") == [("", False, [11], [])]
