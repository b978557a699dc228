from patchgate.tasks.analysis.inputs.excerpts import list_excerpts
from patchgate.tasks.analysis.inputs.text_variations import (
    vary_groups,
    vary_line_ends,
    vary_lines,
    vary_separators,
)


def list_edits(text):
    return [edited for series in vary_lines(text) for edited in series.items]


def test_lines_get_the_endings_of_real_files():
    assert list(vary_line_ends("a\r\nb\n")) == [
        "a\r\nb\r\n",
        "a\r\nb\n",
        "a\nb",
        "a\n\nb\n\n",
        "\na\r\nb\n",
    ]


def test_a_list_gets_a_separator_too_many_and_other_spacing():
    assert list(vary_separators("a, b")) == ["a, b,", ",a, b", "a,, b", "a,b"]
    assert list(vary_separators("a|b"))[-1] == "a | b"


def test_each_line_is_left_out_repeated_and_indented():
    assert list_edits("a\n\nb") == [
        *("\nb", "a\n\n"),
        *("a\na\n\nb", "a\n\nb\nb"),
        *("    a\n\nb", "a\n\n    b"),
    ]


def test_only_a_word_at_the_end_of_a_line_is_taken_for_a_switch():
    first, second, third, *_ = list_edits("on time = yes\nquiet: false,\n")

    assert (first, second) == ("on time = no\nquiet: false,\n", "on time = yes\nquiet: true,\n")
    assert third == "quiet: false,\n"


def test_a_single_line_is_left_to_the_other_variations():
    assert list_edits("true") == list(vary_line_ends("true")) == []


def test_an_innermost_group_is_repeated_nested_and_emptied_along_with_its_sign():
    assert list(vary_groups("f(${a})")) == ["f(${a}${a})", "f(${a} ${a})", "f(${${a}})", "f(${})"]


def test_excerpts_are_the_lines_and_then_the_short_paragraphs():
    long_line = "x" * 40

    excerpts = list_excerpts(f"    if a:\n        b\n\n{long_line}")

    assert excerpts == ["if a:\n", "b\n", "if a:\n    b\n"]
