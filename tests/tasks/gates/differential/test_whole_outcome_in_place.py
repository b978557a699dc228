"""Calls that take a live database have no recipe, and their whole outcome is compared in place."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-whole-outcome-in-place")

SOURCE = """
    import logging, sys, time, warnings

    class Refused(Exception):
        def __init__(self, status, detail):
            super().__init__(detail)
            self.status, self.detail = status, detail

    def one(db):
        return db.execute("select 1").fetchone()[0]

    def refuse(db):
        raise Refused(402 + one(db), "not yours")

    def stop(db):
        sys.exit(one(db))

    def legacy(db):
        if one(db):
            warnings.warn("use one", DeprecationWarning)

    def login(db, user, password):
        logging.getLogger("till").debug("%s login", one(db))

    def save(db, folder):
        (folder / f"key{one(db)}").touch(0o600)

    def retry(db):
        time.sleep(one(db) / 100)

    def rows(db):
        for n in range(one(db), 900):
            yield n, n

    def tidy(db, user, password, folder):
        logging.getLogger("till").debug("%s tidy", one(db))
        warnings.warn("use one", FutureWarning)
        (folder / "key").touch(0o600)
        raise Refused(403, "nothing to do")
"""
TESTS = """
    import sqlite3, pytest
    from till import *

    db = sqlite3.connect(":memory:")

    def test_errors():
        pytest.raises(Refused, refuse, db)
        pytest.raises(SystemExit, stop, db)

    def test_effects(tmp_path):
        legacy(db), login(db, "ann-marie", "open-sesame"), save(db, tmp_path), retry(db)
        assert list(rows(db))

    def test_tidy(tmp_path):
        pytest.raises(Refused, tidy, db, "ann-marie", "open-sesame", tmp_path)
"""
BAD_EDITS = [
    ("402 +", "199 +"),
    ("sys.exit(one(db))", "sys.exit(one(db) and None)"),
    ("if one(db):", "if not one(db):"),
    ('"%s login", one(db)', '"%s login %s", one(db), password'),
    ('}").touch(0o600)', '}").touch()'),
    ("/ 100", "/ 10"),
    ("yield n, n", "yield n, min(n, 898)"),
]
HARMLESS_EDITS = [
    ('"%s tidy", one(db)', '"%s tidy for %s", one(db), user'),
    ('"use one", FutureWarning', '"call one()", FutureWarning'),
    ('"key").touch(0o600)', '"key").touch(mode=0o600)'),
    ("nothing to do", "all is tidy"),
]


@pytest.fixture(scope="module")
def judged(judge):
    files = {"till.py": SOURCE, "test_till.py": TESTS}
    return judge(files, {"till.py": BAD_EDITS + HARMLESS_EDITS}, budget=10)


@pytest.mark.parametrize(
    ("name", "kind", "told"),
    [
        ("refuse", "exception", "with status=403, now raises Refused with status=200"),
        ("stop", "exception", "was raises SystemExit(1), now raises SystemExit(0)"),
        ("legacy", "warning", "was warns DeprecationWarning('use one'), now no warning"),
        ("login", "secret", "now shows it: '1 login <password>'"),
        ("save", "side-effect", "now leaves 'key1' with mode 0o644"),
        ("retry", "sleep", "was sleeps 0.01 s, now sleeps 0.1 s"),
        ("rows", "result", "was (899, 899), now (899, 898)"),
    ],
)
def test_blocks(judged, name, kind, told):
    [finding] = judged.findings(name)
    assert finding.kind == kind
    assert told in finding.message


def test_rewording_and_a_new_debug_line_pass(judged):
    judged.assert_harmless("tidy")
