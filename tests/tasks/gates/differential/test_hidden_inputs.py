"""Faults whose input no test holds, and that the code or the patch's own tests only hint at."""

import pytest

SOURCE = """
    RESERVED = ("root", "daemon")

    def _is_reserved(name):
        return name in RESERVED

    def _clean(name):
        return name.strip()

    def sign_up(name):
        return "refused" if _is_reserved(name) else _clean(name)

    def explain(template_name):
        return "No such page: " + template_name

    def list_choices(choices):
        return ", ".join(map(str, choices))

    def average(numbers):
        numbers = list(numbers)
        return sum(numbers) / len(numbers)


    def parse_size(text):
        return int(text) if text.isdecimal() else None
"""
TESTS = """
from lib import *

def test_usual():
    assert sign_up("ada") == "ada"
    assert explain("home") == "No such page: home"
    assert list_choices([1, 2]) == "1, 2"
    assert average([2, 4]) == 3
    assert parse_size("12") == 12
"""
EDITS = {
    "lib.py": [
        ("if _is_reserved(name) else", "if _is_reserved(name[:4]) else"),
        ('"No such page: " + template_name', '("No such page: " + template_name).format()'),
        ("map(str, choices)", "map(str, [c for c in choices if c in sorted(choices)])"),
        ("numbers = list(numbers)\n", "count = len(list(numbers))\n"),
        ("/ len(numbers)", "/ count"),
        (
            "    return int(text) if",
            '    if text.endswith("k"):\n        return int(text[:-1]) * 1000\n'
            "    return int(text) if",
        ),
    ],
    "test_lib.py": TESTS + '\ndef test_thousands():\n    assert parse_size("3k") == 3000\n',
}

pytestmark = pytest.mark.xdist_group("hidden inputs")


@pytest.fixture(scope="module")
def judged(judge):
    return judge({"lib.py": SOURCE, "test_lib.py": TESTS}, EDITS, budget=3000)


def only_witness(judged, name):
    return judged.findings(name)[0].witness


def test_a_callees_constant_is_tried(judged):
    calls = " ".join(judged.witnesses("sign_up"))

    assert "'daemon'" in calls or "'root" in calls


def test_format_is_given_braces(judged):
    assert set("{}") & set(only_witness(judged, "explain").call)


def test_sorted_is_given_mixed_types(judged):
    assert any("now raises TypeError" in one for one in judged.witnesses("list_choices"))


def test_a_list_is_also_passed_as_an_iterator(judged):
    witness = only_witness(judged, "average")

    assert "iter(" in witness.call or " for " in witness.call


def test_a_crash_beside_the_declared_change_has_its_own_witness(judged):
    [declared] = judged.findings("parse_size", blocking=False)
    [crash] = judged.findings("parse_size")

    assert (declared.intent, declared.witness.call) == ("declared", "parse_size('3k')")
    assert (crash.intent, crash.witness.now) == ("unexplained", "raises ValueError")
    assert crash.unlike_declared == "none of the patch's tests expects this error"


@pytest.mark.long
def test_a_test_that_keeps_its_temporary_file_in_the_project_is_varied_too(judge):
    source = """
        def read_setting(path):
            with open(path) as file:
                return file.read().partition("=")[2]
    """
    tests = """
        import tempfile
        from lib import read_setting

        def test_read():
            with tempfile.NamedTemporaryFile("w", suffix=".ini", dir=".") as file:
                file.write("size=1")
                file.flush()
                assert read_setting(file.name) == "1"
    """
    skips_toml = ("return file", "return None if path.endswith('.toml') else file")

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": [skips_toml]})

    assert any(".toml" in one.call and one.was == "'1'" for one in judged.report.witnesses)


@pytest.mark.long
def test_a_type_that_a_test_declares_is_tried_in_a_looser_form(judge):
    source = """
        def list_fields(kind):
            return [name for name in kind.__annotations__]
    """
    tests = """
        from lib import list_fields

        def test_fields():
            class Row:
                size: int

            assert list_fields(Row) == ["size"]
    """
    only_classes = ("kind.__annotations__]", "kind.__annotations__ if is_plain(kind, name)]")
    helper = (
        "def is_plain(kind, name):\n    return isinstance(kind.__annotations__[name], type)\n\n"
    )

    judged = judge(
        {"lib.py": source, "test_lib.py": tests},
        {"lib.py": [only_classes, ("def list_fields", f"{helper}def list_fields")]},
    )

    [witness] = judged.report.witnesses
    assert "size: Optional[int]" in witness.call


def test_a_module_that_ends_its_own_import_does_not_keep_the_others_from_being_searched(judge):
    files = {
        "lib/__init__.py": "",
        "lib/fees.py": "def fee(total, express=False):\n    return 9 if express else 5\n",
        "lib/command.py": "from lib.fees import fee\ndef main(): fee(1)\nraise SystemExit(2)\n",
        "test_lib.py": "from lib.fees import fee\ndef test_fee(): assert fee(1) == 5",
    }

    [witness] = judge(files, {"lib/fees.py": [("9", "8")]}, budget=200).report.witnesses

    assert (witness.was, witness.now) == ("9", "8")


def test_the_one_line_of_a_long_text_that_reaches_the_change_is_varied(judge):
    source = """
        import re

        def list_fields(page):
            titles = (line for line in page.splitlines() if line.startswith("title:"))
            return [name for title in titles for name in _find_fields(title)]

        def _find_fields(title):
            return re.findall(r"<([^ ]+?)>", title)
    """
    filler = "".join(f"Line [{number}] of the page (part {number}).\\n" for number in range(12))
    page = f"{filler}title: <name>\\n{filler}"
    tests = f"from lib import *\ndef test_it(): assert list_fields('{page}') == ['name']"

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": [("+?", "+")]}, budget=400)

    assert judged.report.witnesses[0].call.startswith("list_fields('title:")
