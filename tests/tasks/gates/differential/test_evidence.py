"""No evidence is no pass, and what cannot be replayed is compared in place."""

import pytest

STORE = """
    def total(db):
        return sum(row[0] for row in db.execute("select amount from sales"))

    def never_called(connection):
        return connection.cursor().rowcount + 1
"""
STORE_TESTS = """
    import sqlite3
    from store import total

    def test_total():
        db = sqlite3.connect(":memory:")
        db.executescript("create table sales (amount); insert into sales values (2), (2), (3)")
        assert total(db) > 0
"""
FILES = {"store.py": STORE, "test_store.py": STORE_TESTS}


def test_a_change_behind_a_database_is_found_in_place(judge):
    judged = judge(FILES, {"store.py": [("select", "select distinct")]}, budget=100)

    assert judged.witnesses("total") == ["total(...) in test_store.py::test_total: was 7, now 5"]
    judged.assert_scripts_tell_the_sides_apart()


def test_only_the_change_that_nothing_reached_is_a_gap(judge):
    edits = [("row[0] for row", "amount for (amount,)"), ("rowcount + 1", "rowcount + 2")]
    judged = judge(FILES, {"store.py": edits}, budget=100)

    assert judged.report.verdict == "inconclusive"
    assert [gap.cause for gap in judged.gate.gaps] == [
        "No compared call reached the change to never_called (store.py:5)."
    ]


def test_a_setting_makes_that_a_note(judge):
    edits = {"store.py": [("rowcount + 1", "rowcount + 2")]}
    judged = judge(FILES, edits, budget=100, settings='unreached = "note"')

    assert judged.gate.status == "pass"
    assert "never_called" in judged.gate.not_judged[0]


def test_another_copy_of_the_module_is_never_compared(judge):
    files = {
        "pkg/__init__.py": """
            import importlib.util, pathlib, sys
            place = pathlib.Path(__file__).with_name("copy") / "fees.py"
            spec = importlib.util.spec_from_file_location("pkg.fees", place)
            sys.modules["pkg.fees"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules["pkg.fees"])
        """,
        "pkg/fees.py": "def fee(total: int): return total",
        "pkg/copy/fees.py": "def fee(total: int): return total + 0",
    }
    judged = judge(files, {"pkg/fees.py": [("return total", "return 0")]})

    assert judged.report.verdict == "inconclusive"
    assert "did not load its own pkg/fees.py" in judged.gate.gaps[0].cause


def test_calls_in_a_subprocess_are_recorded(judge):
    files = {
        "tool.py": """
            def greet(person):
                return person["name"].title()

            if __name__ == "__main__":
                print(greet({"name": "ada lovelace"}))
        """,
        "test_tool.py": """
            import subprocess, sys

            def test_tool():
                assert subprocess.check_output([sys.executable, "-m", "tool"]).startswith(b"Ada")
        """,
    }
    judged = judge(files, {"tool.py": [("title", "capitalize")]}, budget=100)

    assert "test_tool.py::test_tool" in judged.findings("greet")[0].witness.origin


def test_a_data_file_is_judged_through_the_code_that_reads_it(judge):
    files = {
        "tax/__init__.py": """
            import json, pathlib
            _RATES = json.loads(pathlib.Path(__file__).with_name("rates.json").read_text())

            def rate(country):
                return _RATES[country]
        """,
        "tax/rates.json": '{"de": 19}',
        "test_tax.py": "from tax import rate\ndef test_rate(): assert rate('de')",
    }
    judged = judge(files, {"tax/rates.json": '{"de": 16}'}, budget=100)

    assert judged.witnesses("rate") == ["rate('de'): was 19, now 16"]


@pytest.mark.parametrize(
    ("edits", "status"),
    [
        ({"store.py": [("def total(db):", "def total(db: object):\n    'Adds up.'")]}, "skipped"),
        ({"extra.py": "def new(): return 1"}, "skipped"),
        ({"native.c": "int one() { return 1; }"}, "inconclusive"),
    ],
)
def test_with_no_python_behaviour_to_compare(judge, edits, status):
    assert judge(FILES, edits).gate.status == status


def test_public_names_may_move_but_not_vanish(judge):
    files = {
        "geo/__init__.py": "",
        "geo/units.py": """
            from typing import Optional
            Length = Optional[float]
            RADIUS = 6371
            def km(miles: float): return miles * 1.6
            def miles(km: float): return km / 1.6
            def _unused(): return 1
        """,
        "geo/old.py": "def ancient(): return 1",
    }
    edits = {
        "geo/units.py": "from geo.metric import km\nRADIUS = 6378",
        "geo/metric.py": "def km(miles: float): return miles * 1.6",
        "geo/old.py": None,
    }
    judged = judge(files, edits, budget=200)

    blocked = {finding.symbol: finding.kind for finding in judged.report.blockers}
    assert blocked == {"miles": "missing-name", "geo.old": "missing-name", "RADIUS": "result"}
    assert not judged.gate.gaps
    judged.assert_scripts_tell_the_sides_apart()


def test_an_edit_to_nothing_but_all_may_add_names_but_not_lose_or_invent_them(judge):
    listed = "'km', 'mile', '__version__'"
    source = f"__all__ = [{listed}]\nkm, mile, yard, __version__ = 1, 2, 3, '1.0'"
    edits = {"lost.py": "'km'", "typo.py": "'km', 'mile', 'yrad'", "more.py": "'mile','km','yard'"}
    judged = judge(
        dict.fromkeys(edits, source), {path: [(listed, new)] for path, new in edits.items()}
    )

    assert sorted(finding.message for finding in judged.report.blockers) == [
        "from lost import *: was fine, now without mile",
        "from typo import *: was fine, now raises AttributeError",
    ]
    judged.assert_scripts_tell_the_sides_apart()


def test_a_mutated_path_deletes_nothing(judge, tmp_path):
    precious = tmp_path / "precious.txt"
    precious.write_text("keep")
    source = f"""
        import os
        def clean(path: str = {str(precious)!r}):
            try:
                os.remove(path)
            except OSError:
                return False
            return True
    """
    edits = {"files.py": [("os.remove(path)", "os.remove(path + '.tmp')")]}
    judged = judge({"files.py": source}, edits, budget=200)

    assert precious.read_text() == "keep"
    assert judged.findings("clean")[0].kind == "side-effect"
    assert "tries os.remove" in judged.findings("clean")[0].witness.now


@pytest.mark.parametrize("code", ["LIMIT = 1 / 0", "import os\nos._exit(0)"])
def test_new_code_that_breaks_the_import_blocks(judge, code):
    judged = judge(FILES, {"store.py": [("def total", f"{code}\ndef total")]}, budget=100)

    assert [finding.symbol for finding in judged.report.blockers] == ["store"]
