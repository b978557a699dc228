"""The search finds inputs that no test has."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-inputs")

SOURCE = """
    import math

    LIMIT = 300

    def fee(total):
        return 0 if total >= 4321 else 495

    def prefix(value: float) -> str:
        exponent = math.floor(math.log10(abs(value))) if value else 0
        return "huge" if exponent >= 27 else "usual"

    def clip(text):
        return text if len(text) <= 77 else text[:77] + "!"

    def wait(seconds: int, unit: str = "short") -> str:
        if unit == "long" and seconds < 3600:
            return "minutes"
        return "ages" if unit == "long" else "soon"

    def key(**parts):
        return tuple(sorted(parts.items()))

    def delay(attempt):
        return min(attempt * 10, LIMIT)

    def untested(words: list[str]) -> list[str]:
        return sorted(words)

    def documented(count):
        '''
        >>> documented(("x", 3))
        'xxx'
        '''
        letter, times = count
        return letter * min(times, 9)
"""
TESTS = """
    from lib import *

    def test_all():
        assert fee(10) == 495
        assert prefix(1500.0) == "usual"
        assert clip("hello") == "hello"
        assert wait(5) == "soon"
        assert key(a=1) == (("a", 1),)
        assert delay(2) == 20
"""


@pytest.fixture(scope="module")
def bad(judge):
    edits = [
        (">= 4321", "> 4321"),
        (">= 27", "> 27"),
        ("<= 77", "< 77"),
        ("< 3600", "<= 3600"),
        ("sorted(parts.items())", "parts.items()"),
        ("LIMIT = 300", "LIMIT = 310"),
        ("sorted(words)", "list(words)"),
        ("times, 9", "times, 8"),
    ]
    return judge({"lib.py": SOURCE, "test_lib.py": TESTS}, {"lib.py": edits})


def test_finds_the_exact_boundary(bad):
    assert bad.witnesses("fee") == ["fee(4321): was 0, now 495"]


def test_a_constant_may_be_an_exponent(bad):
    [finding] = bad.findings("prefix")
    assert (finding.witness.was, finding.witness.now) == ("'huge'", "'usual'")


def test_a_constant_may_be_a_length(bad):
    [finding] = bad.findings("clip")
    assert len(eval(finding.witness.call.removeprefix("clip"))) == 77


def test_finds_a_value_together_with_an_option(bad):
    [finding] = bad.findings("wait")
    assert "3600" in finding.witness.call and "'long'" in finding.witness.call


def test_adds_and_reorders_keywords(bad):
    [finding] = bad.findings("key")
    assert finding.witness.call.count("=") == 2


def test_a_constant_is_shown_through_its_reader(bad):
    [finding] = bad.findings("delay")
    assert (finding.witness.was, finding.witness.now, finding.line) == ("300", "310", 3)


def test_annotations_are_enough_without_a_test(bad):
    assert bad.findings("untested")


def test_doctests_are_recorded(bad):
    [finding] = bad.findings("documented")
    assert "docstring" in finding.witness.origin


def test_every_script_tells_the_sides_apart(bad):
    bad.assert_scripts_tell_the_sides_apart()


def test_the_harmless_twins_pass_on_compared_calls(judge):
    edits = [
        ("total >= 4321", "not total < 4321"),
        ("exponent >= 27", "exponent > 26"),
        ("<= 77", "< 78"),
        ("seconds < 3600", "seconds <= 3599"),
        ("tuple(sorted(parts.items()))", "(*sorted(parts.items()),)"),
        ("LIMIT = 300", "LIMIT = 5 * 60"),
        ("sorted(words)", "sorted(list(words))"),
        ("min(times, 9)", "min(9, times)"),
    ]
    judged = judge({"lib.py": SOURCE, "test_lib.py": TESTS}, {"lib.py": edits})

    assert judged.report.verdict == "pass"
    assert judged.gate.status == "pass"


def test_a_seed_reproduces_the_findings(judge, tmp_path):
    def run(store):
        files = {"lib.py": SOURCE, "test_lib.py": TESTS}
        edits = {"lib.py": [("sorted(words)", "sorted(set(words))")]}
        return judge(files, edits, budget=500, seed=7, store=tmp_path / store).gate

    first, second = run("one"), run("two")

    assert first.findings
    assert (first.findings, first.reason) == (second.findings, second.reason)
