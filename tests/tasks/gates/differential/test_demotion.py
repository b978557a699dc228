"""A difference that a caller would feel blocks, even after a crash or inside private code."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-demotion")

SOURCE = """
    import json, pathlib, re

    STOCK = {"nail": 4, "screw": 9}
    COLOURS = re.compile("red|green")

    def on_hand(part: str) -> int:
        return STOCK[part]

    def shelf(part: str) -> int:
        return {"nail": 1}[part]

    def first(parts: list[str]) -> str:
        return parts[0]

    def shout(word):
        return word.upper()

    def notify(connection, text):
        return connection.channel().publish(text)

    def move(stock: dict[str, int], source: str, target: str) -> None:
        held = stock[target]
        stock[source] -= 1
        stock[target] = held + 1

    def _unit(code):
        return code.partition("/")[2] or "each"

    def units(order):
        return [_unit(code) for code in json.loads(order)["codes"]]

    def _initial(word):
        return word[:1].upper()

    def initials(name):
        return "".join(_initial(word) for word in name.split())

    def _surcharge(kilos):
        return 5 if kilos > 31 else 0

    def postage():
        weights = pathlib.Path(__file__).with_name("weights.txt").read_text().split()
        return _surcharge(sum(map(int, weights)))

    def _check_weight(kilos):
        if kilos > 70:
            raise ValueError("too heavy")
        return kilos

    def parcel():
        weights = pathlib.Path(__file__).with_name("weights.txt").read_text().split()
        return _check_weight(sum(map(int, weights)))

    def _pair(number):
        return [number, number + 1]

    def span(number: int) -> int:
        return sum(_pair(number))

    def _scale(number):
        return number * 2

    def doubled(number: int) -> int:
        return _scale(number)
"""
TESTS = """
    from lib import *

    def test_all():
        assert on_hand("nail") == 4 and shelf("nail") == 1
        assert first(["a"]) == "a" and shout("a") == "A"
        move({"a": 1, "b": 2}, "a", "b")
        assert units('{"codes": ["nail/box", "screw/bag"]}') == ["box", "bag"]
        assert initials("red green") == "RG"
        assert postage() == 0 and parcel() == 7 and span(1) == 3 and doubled(2) == 4
"""
FILES = {"lib.py": SOURCE, "test_lib.py": TESTS, "weights.txt": "3 4"}


@pytest.fixture(scope="module")
def bad(judge):
    edits = [
        ("STOCK[part]", "STOCK.get(part, 0)"),
        ('{"nail": 1}[part]', '["", "nail"].index(part or "?")'),
        ("(connection, text)", "(connection, text, topic)"),
        (
            "held = stock[target]\n    stock[source] -= 1",
            "stock[source] -= 1\n    held = stock[target]",
        ),
        ('code.partition("/")[2] or', 'code.split("/", 1)[1] or'),
        ("kilos > 31", "kilos >= 31"),
        ("kilos > 70", "kilos > 71"),
        ("red|green", "red"),
    ]
    return judge(FILES, {"lib.py": edits}, budget=1200)


@pytest.fixture(scope="module")
def harmless(judge):
    edits = [
        ("parts[0]", "next(iter(parts))"),
        ("word.upper()\n\ndef notify", "str(word).upper()\n\ndef notify"),
        ("word[:1]", "word[0]"),
        ("[number, number + 1]", "(number, number + 1)"),
        ("return number * 2", "return number"),
        ("return _scale(number)", "return _scale(number) * 2"),
    ]
    return judge(FILES, {"lib.py": edits}, budget=1200)


def test_a_crash_that_became_a_quiet_answer_blocks(bad):
    assert bad.witnesses("on_hand")[0].endswith("was raises KeyError, now 0")


def test_an_error_that_callers_catch_may_not_change_its_type(bad):
    assert bad.witnesses("shelf")[0].endswith("was raises KeyError, now raises ValueError")


def test_a_failed_call_may_not_start_to_leave_damage_behind(bad):
    assert {finding.kind for finding in bad.findings("move")} == {"argument"}


def test_a_new_required_parameter_blocks_though_no_call_works_on_the_base(bad):
    assert bad.witnesses("notify") == [
        "notify(connection, text): was accepted, now raises TypeError"
    ]


def test_a_helper_s_new_crash_is_shown_through_its_public_caller(bad):
    assert bad.witnesses("units")[0].endswith("now raises IndexError")
    assert not bad.findings("_unit")


def test_a_helper_s_new_answer_blocks_when_its_unchanged_caller_cannot_be_steered(bad):
    assert bad.witnesses("_surcharge") == ["_surcharge(31): was 0, now 5"]


def test_so_does_a_value_that_such_a_helper_no_longer_refuses(bad):
    assert bad.witnesses("_check_weight") == ["_check_weight(71): was raises ValueError, now 71"]


def test_a_public_constant_that_only_users_read_is_compared_whatever_its_type(bad):
    assert bad.findings("COLOURS")


def test_the_scripts_show_each_of_them(bad):
    bad.assert_scripts_tell_the_sides_apart()


def test_the_harmless_patch_passes(harmless):
    assert (harmless.gate.status, harmless.report.blockers) == ("pass", [])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        pytest.param("first", "accident", id="one-bug-became-another"),
        pytest.param("_initial", "private", id="the-caller-never-passes-that"),
        pytest.param("_pair", "private", id="the-caller-absorbs-it"),
        pytest.param("_scale", "private", id="the-caller-changed-with-it"),
    ],
)
def test_is_a_note(harmless, name, kind):
    assert [note.kind for note in harmless.findings(name, blocking=False)] == [kind]


@pytest.mark.parametrize(("allow_declared", "status"), [(None, "pass"), (False, "block")])
def test_a_fixed_crash_passes_with_its_test_unless_that_is_refused(
    check, crash_fix, allow_declared, status
):
    gate = check(crash_fix, "differential", allow_declared=allow_declared).gate("differential")

    assert gate.status == status
    assert [(f.kind, f.declared_by) for f in gate.findings] == [
        ("crash-gone", ["test_mean.py::test_none"])
    ]


@pytest.fixture(scope="module")
def crash_fix(new_repo, tmp_path_factory):
    repo = new_repo(tmp_path_factory.mktemp("crash") / "repo")
    repo.commit(
        {
            "pyproject.toml": "[tool.patchgate.differential]\nbudget = 100",
            "mean.py": "def mean(values: list[int]):\n    return sum(values) / len(values)\n",
        }
    )
    repo.edit("mean.py", "len(values)", "(len(values) or 1)")
    repo.write({"test_mean.py": "from mean import mean\ndef test_none(): assert mean([]) == 0"})
    return repo
