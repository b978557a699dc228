"""A text may take a part of another test's text, or be put inside it."""

from random import Random

import pytest

from patchgate.tasks.analysis.inputs.text_moves import TextEdit, _graft_block, _nest_with_other


def list_results(move, text, other):
    return {move(TextEdit(text, 0, other, None, Random(seed))) for seed in range(200)}


def test_either_text_takes_the_place_of_a_word_in_the_other():
    assert list_results(_nest_with_other, "*a b*", "[c]\n") == {"*[c] b*", "*a [c]*", "[*a b*]\n"}


def test_texts_without_words_are_not_nested():
    assert list_results(_nest_with_other, "**", "[]") == {None}


def test_a_line_is_grafted_with_those_beneath_it_at_the_depth_of_an_earlier_line():
    assert list_results(_graft_block, "a:\n  b", "    x:\n      y") == {
        "a:\nx:\n  y\n  b\n",
        "a:\n  b\nx:\n  y\n",
        "a:\n  b\n  x:\n    y\n",
        "a:\ny\n  b\n",
        "a:\n  b\ny\n",
        "a:\n  b\n  y\n",
    }


@pytest.mark.parametrize(("text", "other"), [("one line", "x:\n  y"), ("a\nb", " \n")])
def test_a_graft_needs_several_lines_and_something_to_put_among_them(text, other):
    assert list_results(_graft_block, text, other) == {None}
