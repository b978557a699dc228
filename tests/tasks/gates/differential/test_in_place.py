"""Only a call that was compared, and agreed, is evidence."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-in-place")

SOURCE = """
    import os, sqlite3

    def session(db):
        return os.urandom(8).hex()

    def receipt(db):
        return {"id": os.urandom(8).hex(), "rows": len(db.execute("select 1").fetchall())}

    def total(db):
        return db.execute("select sum(amount) from sales").fetchone()[0]

    def largest(db):
        return db.execute("select max(amount) from sales").fetchone()[0]

    def share(db, whole):
        return db.execute("select 100 / ?", [whole]).fetchone()[0]

    def token(db):
        return db.execute("select hex(randomblob(16))").fetchone()[0]

    def salt():
        return sqlite3.connect(":memory:").execute("select hex(randomblob(32))").fetchone()[0]
"""
TESTS = """
    import sqlite3
    from till import *

    def test_a_sale():
        db = sqlite3.connect(":memory:")
        db.executescript("create table sales (amount); insert into sales values (2), (2), (3)")
        assert session(db) and receipt(db) and largest(db) and share(db, total(db))

    def test_secrets():
        assert token(sqlite3.connect(":memory:")) and salt()
"""
FILES = {"till.py": SOURCE, "test_till.py": TESTS}


@pytest.fixture(scope="module")
def after_noise(judge):
    edits = [("max(", "min("), ("sum(amount)", "sum(distinct amount)"), ("100 / ?", "10 / ?")]
    return judge(FILES, {"till.py": edits}, budget=100)


@pytest.fixture(scope="module")
def in_noise(judge):
    edits = [("blob(16)", "blob(12)"), ("blob(32)", "blob(24)"), ('select 1"', 'select 2"')]
    return judge(FILES, {"till.py": edits}, budget=100)


def test_noise_early_in_a_test_does_not_hide_a_later_change(after_noise):
    assert after_noise.witnesses("largest") == [
        "largest(...) in test_till.py::test_a_sale: was 3, now 2"
    ]


def test_nor_does_an_earlier_change(after_noise):
    assert after_noise.witnesses("total") == [
        "total(...) in test_till.py::test_a_sale: was 7, now 5"
    ]


def test_a_call_with_other_arguments_is_neither_a_witness_nor_evidence(after_noise):
    assert not after_noise.findings("share")
    (cause,) = after_noise.gaps("share")
    assert "differs in test_till.py::test_a_sale" in cause


@pytest.mark.parametrize("name", ["token", "salt"])
def test_a_result_that_is_all_noise_is_no_evidence(in_noise, name):
    assert not in_noise.findings(name)
    (cause,) = in_noise.gaps(name)
    assert "varies from run to run" in cause


def test_a_result_that_is_partly_noise_is_evidence(in_noise):
    in_noise.assert_harmless("receipt")


def test_large_values_in_many_calls_do_not_overflow_the_sandbox_s_answer(judge):
    source = """
        def render(db, pages):
            return [page.lower() for page in pages]
    """
    tests = """
        import sqlite3, pytest, site_builder

        @pytest.mark.parametrize("number", range(6))
        def test_render(number):
            pages = [f"{page} Text " * 300 for page in range(40)]
            for _ in range(60):
                assert site_builder.render(sqlite3.connect(":memory:"), pages)
    """
    files = {"site_builder.py": source, "test_site.py": tests}

    judged = judge(files, {"site_builder.py": [("lower", "upper")]}, budget=30)

    assert judged.gate.status == "block"
