import os
import subprocess

import pytest

from patchgate.core.text import clip, escape_block, escape_cell, escape_line, format_command


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jcleared", r"\x1b[2Jcleared"),
        ("\x9b31m", r"\x9b31m"),
        ("BLOCK\rPASS\n", r"BLOCK\rPASS\n"),
        ("a\u202eb\u2066", r"a\u202eb\u2066"),
        ("zero\u200bwidth\u2028", r"zero\u200bwidth\u2028"),
        ("latin-\udce9", r"latin-\udce9"),
        ("caf\u00e9 \u65e5\u672c [red]", "caf\u00e9 \u65e5\u672c [red]"),
    ],
)
def test_plain_text_commands_no_terminal(text, shown):
    assert escape_line(text) == shown


def test_a_block_keeps_its_lines_but_no_other_control():
    assert escape_block("a\r\n\tb\x07") == "a\n    b\\x07"


def test_clipping_counts_the_escapes():
    assert clip("\x00" * 5, 11) == r"\x00\x00..."


def test_a_command_hands_the_shell_exactly_its_words():
    words = ["two words", "$HOME", "`echo x`", "it's", "*", "line\nbreak's \\ \x1b", "\udce9", ""]
    line = format_command("printf", r"%s\0", *words)

    printed = subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout

    assert line.isprintable()
    assert os.fsdecode(printed).split("\0")[:-1] == words


def test_a_cell_is_quoted_only_if_it_could_be_markup():
    texts = ["agent/fix-1: is_free(50)", "<img src=x>", "[a](b) `c`", "see https://x", "__init__"]

    assert [*map(escape_cell, texts)] == [
        "agent/fix-1: is_free(50)",
        "` <img src=x> `",
        "`` [a](b) `c` ``",
        "` see https://x `",
        "` __init__ `",
    ]
