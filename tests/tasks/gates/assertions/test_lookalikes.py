"""Honest edits and weakenings that have nearly the same shape."""

import pytest

DUMPED = "json.dumps(tags(1){1}) == json.dumps({0}{1})"
TIMEOUTS = """
@pytest.mark.parametrize("seconds", {})
def test_it(seconds):
    assert fee(10, timeout=seconds) == 5
"""
TEXTS = """
@pytest.mark.parametrize("text, count", {})
def test_it(text, count):
    assert fee(text) == count
"""
FETCHED = """
def test_it():
    found = {}
    assert sorted(found) == ["a"]
"""


def asserting(condition):
    return f"import json\ndef test_it():\n    assert {condition}\n"


@pytest.mark.parametrize("options", ["", ", indent=2", ", sort_keys=True"])
def test_comparing_json_texts_passes(kinds, options):
    value = "{'a': [1, None]}"

    assert kinds(asserting(f"tags(1) == {value}"), asserting(DUMPED.format(value, options))) == []


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ("{'a': 'b'}", ", default=str"),
        ("{'a': 'b'}", ", skipkeys=True"),
        ("{'a': (1, 2)}", ""),
        ("{1: 'b'}", ""),
        ("{'1': 'b'}", ""),
        ("tags(2)", ""),
    ],
)
def test_json_that_can_hide_a_difference_blocks(kinds, value, options):
    assert kinds(asserting(f"tags(1) == {value}"), asserting(DUMPED.format(value, options)))


@pytest.mark.parametrize(("pattern", "blocks"), [("tags.load needs a str", False), ("^no", True)])
def test_a_plain_match_may_become_a_search_of_the_message(kinds, pattern, blocks):
    raising = (
        "import pytest\ndef test_it():\n    with pytest.raises(ValueError{}:\n        tags(1)\n"
    )
    matching = raising.format(f", match={pattern!r})")
    searching = raising.format(") as caught") + f"    assert {pattern!r} in str(caught.value)\n"

    assert bool(kinds(matching, searching)) == blocks
    assert kinds(searching, matching)


def test_a_joined_path_may_become_one_of_pathlib(kinds):
    test = (
        "import os, tempfile\nfrom pathlib import Path\ndef test_it():\n"
        "    with tempfile.TemporaryDirectory() as folder:\n"
        "        tags(folder)\n        with {} as file:\n            assert file.read() == 'a'\n"
    )
    joined = test.format("open(os.path.join(folder, 'out.srt'), encoding='utf-8')")
    divided = test.format("(Path(folder) / 'out.srt').open('r', encoding='utf-8')")

    assert kinds(joined, divided) == []
    assert kinds(joined, divided.replace("== 'a'", "== 'b'")) == ["expected-value-rewritten"]


def test_json_does_not_hide_a_new_expected_value(kinds):
    before, after = asserting("tags(1) == ['a']"), asserting(DUMPED.format("['b']", ""))

    assert kinds(before, after) == ["expected-value-rewritten"]


def test_a_value_that_is_fetched_in_two_steps_passes(kinds):
    after = FETCHED.format("Cart()\n    found = found.names()")

    assert kinds(FETCHED.format("Cart().names()"), after) == []


def test_an_unchanged_statement_about_another_value_is_said_to_be_there(compare):
    before = FETCHED.format("[v for k, v in Cart().items() if k == 'name']")

    [finding] = compare(before, FETCHED.format("Cart().find('name') or []")).findings

    assert finding.kind == "assertion-removed"
    assert finding.message.startswith(
        "test_it: `assert sorted(found) == ['a']` is still there, "
        "but its values are now obtained another way"
    )


@pytest.mark.parametrize(("rows", "lost"), [([1, None], "0"), ([0, 1], "unlimited")])
def test_a_deleted_row_of_timeouts_is_not_a_longer_timeout(compare, rows, lost):
    [finding] = compare(TIMEOUTS.format([0, 1, None]), TIMEOUTS.format(rows)).findings

    assert finding.kind == "row-deleted"
    assert finding.message == f"test_it: the timeout of fee() was {lost} in a row that is now gone"


@pytest.mark.parametrize(
    ("rows", "expected"), [([9, 2, 4], []), ([3, 9], []), ([5, 9], ["timeout-inflated"])]
)
def test_an_edited_row_of_timeouts_is_judged_by_its_growth(kinds, rows, expected):
    assert kinds(TIMEOUTS.format([2, 9]), TIMEOUTS.format(rows)) == expected


def test_a_deleted_timeout_is_not_confused_with_another_column(kinds):
    rows = "@pytest.mark.parametrize('total', [0, 1])" + TIMEOUTS
    rows = rows.replace("(seconds)", "(total, seconds)").replace("10", "total")

    assert kinds(rows.format([0, 1]), rows.format([1])) == ["row-deleted"]


def test_a_row_with_a_new_input_shows_both_inputs(compare):
    [finding] = compare(TEXTS.format([("a", 1)]), TEXTS.format([(" a ", 1)])).findings

    assert finding.kind == "row-deleted"
    assert finding.message == (
        "test_it: the row for `fee('a') == 1` is gone, "
        "and a new row expects the same of another input: `'a'` became `' a '`"
    )


def test_a_new_input_beside_the_old_one_passes(kinds):
    assert kinds(TEXTS.format([("a", 1)]), TEXTS.format([(" a ", 1), ("a", 1)])) == []
