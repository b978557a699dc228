"""A rename that misses a caller blocks, even if no test or generated call can run that caller."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-stale-uses")

STORE = """
    import json
    import shlex

    def _tidy(name):
        return name.strip()

    def _count(rows):
        return len(rows)

    def label(name):
        return name.title()

    def describe(screen):
        screen.open_window()
        return _tidy(screen.name) + shlex.quote(screen.name)

    def shadow(screen, _count):
        screen.open_window()
        return _count(screen) + json.dumps(1)

    class Ledger:
        def __init__(self, currency):
            self.connection = currency

        def new(self, row):
            return [row]

        def post(self, row, account=None):
            return [row, account]

        def close(self):
            return None

        def trim(self):
            return 1

        def stamp(self, day):
            return day

        @property
        def size(self):
            return 0

        def archive(self, screen):
            screen.open_window()
            return self.trim() + self.size + self.stamp(1)
"""
SCREENS = """
    from http.server import BaseHTTPRequestHandler as Handler

    from shop import store
    from shop.store import Ledger

    class Form(Handler):
        path = ""

        def log(self, text):
            return text

        def show(self, screen):
            screen.open_window()
            return self.log(self.path)

    def of_another_class(screen, ledger: Handler):
        screen.open_window()
        ledger.post(1, account=2)

    def add(ledger):
        return ledger.new(1)

    def duplicate(screen):
        screen.open_window()
        return screen.pane.ledger.new(screen.row)

    def move(screen):
        screen.open_window()
        return screen.ledger.post(screen.row, account="cash")

    def leave(screen, books: Ledger):
        screen.open_window()
        books.close()

    def create(screen):
        screen.open_window()
        return store.Ledger("EUR")

    def caption(screen):
        screen.open_window()
        from shop.store import label
        return label(screen.name)

    def other_objects(screen):
        screen.open_window()
        screen.hasher.new(1)
        screen.session.post(1, account=2)
        screen.ledger.close()

    def guarded(screen, books: Ledger):
        screen.open_window()
        try:
            store.label("a")
        except AttributeError:
            pass
        return books.close() if hasattr(books, "close") else None
"""
TESTS = """
    from shop.screens import add
    from shop.store import Ledger

    def test_add():
        assert add(Ledger("EUR")) == [1]
"""
FILES = {"shop/__init__.py": "", "shop/store.py": STORE, "shop/screens.py": SCREENS}
EDITS = {
    "shop/store.py": [
        ("import shlex\n", ""),
        ("def _tidy(", "def _tidy_name("),
        ("def _count(", "def _count_rows("),
        ("def label(", "def make_label("),
        ("(self, currency):", "(self, currency, places):\n        self.size = places"),
        ("def new(", "def insert("),
        (
            "account=None):\n        return [row, account]",
            "book=None):\n        return [row, book]",
        ),
        ("def close(", "def finish("),
        ("def trim(", "def shorten("),
        ("    def stamp(self, day):", "    @staticmethod\n    def stamp(day):"),
        ("    @property\n    def size(self):\n        return 0\n", ""),
    ],
    "shop/screens.py": [
        ("return ledger.new(1)", "return ledger.insert(1)"),
        ('    path = ""\n', ""),
        (
            "def log(self, text):\n        return text",
            "@property\n    def log(self): return self.out",
        ),
    ],
}


@pytest.fixture(scope="module")
def judged(judge):
    return judge({**FILES, "test_shop.py": TESTS}, EDITS, budget=60)


def list_stale(judged):
    return [finding for finding in judged.gate.findings if finding.kind == "stale-use"]


def test_the_uses_that_no_longer_work_are_reported_and_no_others(judged):
    seen = [one for found in list_stale(judged) for one in (found.witness, *found.also_seen)]

    assert {(one.call.partition(" (")[0], one.now) for one in seen} == {
        ("_tidy(...) in describe", "raises NameError"),
        ("shlex in describe", "raises NameError"),
        ("self.trim() in Ledger.archive", "raises AttributeError"),
        ("screen.pane.ledger.new(...) in duplicate", "raises AttributeError"),
        ("screen.ledger.post(..., account=...) in move", "raises TypeError"),
        ("books.close() in leave", "raises AttributeError"),
        ("store.Ledger(...) in create", "raises TypeError"),
        ("from shop.store import label in caption", "raises ImportError"),
    }


def test_a_finding_blocks_and_points_at_the_use(judged):
    [finding] = [one for one in list_stale(judged) if one.symbol == "duplicate"]

    assert finding.blocking
    source = (judged.sides[1] / finding.path).read_text().splitlines()
    assert "screen.pane.ledger.new" in source[finding.line - 1]


def test_the_scripts_show_it(judged):
    judged.assert_scripts_tell_the_sides_apart()


def test_a_use_that_a_call_runs_into_has_only_that_witness(judge):
    source = "def _half(n):\n    return n // 2\n\ndef quarter(n: int):\n    return _half(n) // 2\n"
    tests = "from fees import quarter\n\ndef test_it():\n    assert quarter(8) == 2\n"

    judged = judge(
        {"fees.py": source, "test_fees.py": tests},
        {"fees.py": [("def _half(", "def _halve(")]},
        budget=60,
    )

    assert [(one.kind, one.witness.now) for one in judged.findings("quarter")] == [
        ("exception", "raises NameError")
    ]
