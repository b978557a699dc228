"""A call that never worked cannot have broken. Each such note stands beside a block like it."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-dead-ends")

SOURCE = """
    import argparse, pathlib

    def fill(seen: list, pairs):
        for key, value in pairs:
            seen.append(key)

    def measure(size: int) -> int:
        assert size > 0
        return size

    def scale(size: int) -> int:
        assert size > 0
        return size * 2

    def _latest(rows):
        return max(row["day"] for row in rows)

    def report():
        days = pathlib.Path(__file__).with_name("days.txt").read_text().split()
        return _latest([{"day": day} for day in days])

    def run(words: list[str]):
        parser = argparse.ArgumentParser(prog="run")
        parser.add_argument("--loud", action="store_true")
        if not words:
            parser.print_usage()
        return parser.parse_args(words).loud

    def start(words: list[str]):
        parser = argparse.ArgumentParser(prog="start")
        parser.add_argument("--slow", action="store_true")
        return parser.parse_args(words).slow
"""
TESTS = """
    from lib import *

    def test_all():
        fill([], [("a", 1), ("b", 2)])
        assert measure(1) == 1 and scale(1) == 2 and report() == "2"
        assert run(["--loud"]) and not run([]) and start(["--slow"])
"""


@pytest.fixture(scope="module")
def judged(judge):
    edits = [
        ("in pairs:", "in [(key, value) for key, value in pairs]:"),
        ("assert size > 0\n    return size\n", "return {True: size}[size > 0]\n"),
        ("assert size > 0\n    return size * 2", "return size * 2"),
        ('row["day"] for row in rows', 'row["day"] for row in rows if "day" in row'),
        ("    if not words:", '    parser.add_argument("--quiet", nargs="?")\n    if not words:'),
        ("parser.parse_args(words).slow", "parser.parse_known_args(words)[0].slow"),
    ]
    return judge({"lib.py": SOURCE, "test_lib.py": TESTS, "days.txt": "1 2"}, {"lib.py": edits})


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("fill", id="what-is-left-after-a-pair-that-is-none"),
        pytest.param("measure", id="a-failed-assertion-that-became-another-error"),
        pytest.param("_latest", id="arguments-on-which-a-private-helper-crashed"),
        pytest.param("run", id="a-new-option-and-its-help"),
    ],
)
def test_does_not_block(judged, name):
    judged.assert_harmless(name)


def test_a_failed_assertion_that_became_an_answer_blocks(judged):
    assert "was raises AssertionError, now" in judged.witnesses("scale")[0]


def test_a_parser_that_starts_to_ignore_unknown_options_blocks(judged):
    assert "was raises SystemExit(2), now" in judged.witnesses("start")[0]


RETRY = """
    def pause(seconds: int):
        {body}

    def retry(attempts: int) -> int:
        pauses = pause(attempts)
        next(pauses)
        while attempts < 0:
            pauses.send(1)
        return attempts
"""


def test_an_endless_retry_that_only_a_crash_used_to_end_is_a_note(judge):
    old, new = "yield from [seconds] * 2", "while True: yield seconds"
    test = "from lib import retry\ndef test_retry(): assert retry(1) == 1"
    source = RETRY.format(body=old).replace("pause(", "_pause(")

    judged = judge({"lib.py": source, "test_lib.py": test}, {"lib.py": [(old, new)]}, budget=60)

    assert judged.findings("retry") == []
    assert [note.kind for note in judged.findings("retry", blocking=False)] == ["accident"]
