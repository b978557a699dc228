"""Noise, and differences that nobody was promised, do not block. Their twins do."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-notes")

SOURCE = """
    import datetime, os, random, tempfile, time, uuid

    def event(action: str) -> dict:
        noise = [time.time(), datetime.datetime.now(), random.random(), str(uuid.uuid4())]
        return {"noise": noise, "process": os.getpid(), "folder": tempfile.mkdtemp(), "do": action}

    def unique(words: list[str]) -> list[str]:
        return list(set(words))

    def port(number: int) -> int:
        if number < 1:
            raise ValueError("bad port")
        return number

    def mean(values: list[int]) -> float:
        return sum(values) / len(values)

    def size(text: str) -> int:
        return int(text)

    def lookup(key: str) -> int:
        return {"a": 1}[key]

    def _grow(items):
        return [*items, 0]

    def padded(items: list[int]) -> list[int]:
        return _grow(list(items))

    def third(value: float) -> float:
        return value / 3
"""
TESTS = """
    import pytest
    from lib import *

    def test_all():
        assert event("go")["do"] == "go"
        assert sorted(unique(["a", "b", "c"])) == ["a", "b", "c"]
        assert port(80) == size("80") == mean([80]) == third(240)
        assert padded([1]) == [1, 0]
        assert lookup("a") == 1
        with pytest.raises(KeyError):
            lookup("b")
"""
FILES = {"lib.py": SOURCE, "test_lib.py": TESTS}


@pytest.fixture(scope="module")
def harmless(judge):
    edits = [
        ('"do": action}', '"do": action + ""}'),
        ("list(set(words))", "list(dict.fromkeys(words))"),
        ("bad port", "a port starts at 1"),
        ("sum(values) / len(values)", "sum(values) / len(values) if values else values[0]"),
        ("return [*items, 0]", "items.append(0)\n    return items"),
        ("value / 3", "value * (1 / 3)"),
    ]
    return judge(FILES, {"lib.py": edits}, budget=1200, settings="float-tolerance = 1e-9")


@pytest.fixture(scope="module")
def bad(judge):
    edits = [
        ('"do": action}', '"do": action[:9]}'),
        (
            "return int(text)",
            "try:\n        return int(text)\n    except ValueError:\n        return 0",
        ),
        ('{"a": 1}[key]', '{"a": 1}.get(key)'),
        ("[*items, 0]", "[*items[:5], 0]"),
        ("value / 3", "value * (1 / 3)"),
    ]
    return judge(FILES, {"lib.py": edits}, budget=1200)


def test_the_harmless_patch_passes(harmless):
    assert (harmless.gate.status, harmless.report.blockers) == ("pass", [])


@pytest.mark.parametrize(
    ("name", "kind"), [("port", "message"), ("mean", "accident"), ("_grow", "private")]
)
def test_is_a_note(harmless, name, kind):
    assert [note.kind for note in harmless.findings(name, blocking=False)] == [kind]


def test_a_change_beside_noise_blocks(bad):
    assert bad.findings("event")[0].witness.call.endswith("['do']")


def test_a_swallowed_crash_blocks(bad):
    assert bad.witnesses("size")[0].endswith("was raises ValueError, now 0")


def test_a_crash_that_a_test_expects_is_no_accident(bad):
    assert bad.witnesses("lookup")[0].endswith("was raises KeyError, now None")


def test_a_private_change_is_shown_through_its_public_caller(bad):
    assert bad.findings("padded")
    assert not bad.findings("_grow")


def test_floats_compare_exactly_without_a_tolerance(bad):
    assert bad.findings("third")


def test_scripts_are_steady_despite_the_noise(bad):
    bad.assert_scripts_tell_the_sides_apart()


def test_a_printed_traceback_may_quote_other_lines_but_not_another_error(judge):
    function = """
        def {}(text: str) -> None:
            try:
                int(text)
            except ValueError:
                print(traceback.format_exc())
    """
    source = "\n        import traceback\n" + function.format("moved") + function.format("changed")
    edits = [("int(text)", "_ = int(text, 10)"), ("   int(text)", "   int(text, 16)")]

    judged = judge({"lib.py": source}, {"lib.py": edits}, budget=100)

    assert {finding.symbol for finding in judged.report.blockers} == {"changed"}


def test_the_methods_of_an_exported_instance_are_public_though_nothing_names_them(judge):
    source = """
        class Metric:
            def symbol(self, power: int = 1) -> str:
                return "m" * power

        METRE = Metric()

        def label(unit) -> str:
            return unit.symbol()
    """
    files = {
        "units/__init__.py": 'from units.length import METRE, label\n__all__ = ["METRE", "label"]',
        "units/length.py": source,
        "test_units.py": "import units\ndef test_label(): assert units.label(units.METRE) == 'm'",
    }

    judged = judge(files, {"units/length.py": [("* power", "* min(power, 1)")]}, budget=200)

    assert judged.gate.status == "block"
    assert judged.findings("symbol")


def test_the_variable_of_a_module_s_own_loop_is_no_public_name(judge):
    loop = "SIZES = {}\nfor letter in 'sml':\n    SIZES[letter] = letter.upper()\n"
    test = "import sizes\ndef test_sizes(): assert sizes.label('s') == 'S'"
    files = {"sizes.py": f"{loop}def label(size):\n    return SIZES[size]\n", "test_sizes.py": test}
    edit = (loop, "SIZES = {one: one.upper() for one in 'sml'}\n")

    assert judge(files, {"sizes.py": [edit]}, budget=60).gate.status == "pass"


def test_a_release_beside_an_argument_that_spells_the_old_version_is_a_note(judge):
    source = "__version__ = '1.4.0rc1'\ndef greet(name: str): return f'{__version__}: {name}'"
    test = "import tool\ndef test_greet(): assert tool.greet('1.4.0rc1')"

    judged = judge({"tool.py": source, "test_tool.py": test}, {"tool.py": [("rc1", "")]})

    assert judged.gate.status == "pass"


@pytest.mark.long
def test_a_corrected_help_text_is_a_note_and_another_text_is_not(judge):
    function = 'def {}():\n    return """This item is dependant on that."""\n'
    old = function.format("help") + function.format("describe").replace("This", "Each")

    judged = judge({"lib.py": old}, {"lib.py": old.replace("dependant", "dependent")})

    assert [one.symbol for one in judged.report.blockers] == ["describe"]
    assert [one.kind for one in judged.findings("help", blocking=False)] == ["message"]


@pytest.mark.long
def test_a_name_for_an_outside_class_may_go_but_a_setting_may_not(judge):
    check = "def is_text(value): return isinstance(value, {}) and {}\n"
    old = 'text_type = str\nfile_type = "csv"\n' + check.format("text_type", "file_type")

    judged = judge({"lib.py": old}, {"lib.py": check.format("str", '"csv"')})

    assert [(one.kind, one.symbol) for one in judged.report.blockers] == [
        ("missing-name", "file_type")
    ]
