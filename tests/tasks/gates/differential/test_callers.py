"""Faults that show only for a caller who uses the project in a way that no test does."""

import pytest

from patchgate.tasks.gates.differential.varied.comparison import VariedComparison

NAMES = """
    import threading

    _SEEN = set()

    def register(name):
        _SEEN.add(name)
        return name.upper()
"""
NAMES_TEST = "from lib import *\ndef test_it():\n    assert register('a') == 'A'\n"


@pytest.mark.long
@pytest.mark.parametrize(
    ("read", "breaks"), [("_STATE.seen", True), ("vars(_STATE).setdefault('seen', set())", False)]
)
def test_state_that_is_bound_to_a_thread_is_tried_from_another(judge, read, breaks):
    edits = [("_SEEN = set()", "_STATE = threading.local()\n_STATE.seen = set()"), ("_SEEN", read)]

    judged = judge({"lib.py": NAMES, "test_lib.py": NAMES_TEST}, {"lib.py": edits})

    calls = [witness.call for witness in judged.report.witnesses]
    assert ["register in another thread" in call for call in calls] == ([True] if breaks else [])
    if breaks:
        judged.assert_scripts_tell_the_sides_apart()


STORE = """
    import sys

    LIMIT = 5

    class Store:
        def count(self):
            return sys.modules[__name__].LIMIT
"""
STORE_TEST = "from lib import Store\ndef test_it():\n    assert Store().count() == 5\n"


@pytest.mark.long
@pytest.mark.parametrize(("holder", "breaks"), [("type(self)", True), ("Store", False)])
def test_a_method_that_asks_for_its_class_is_tried_in_a_subclass(judge, holder, breaks):
    edits = [("[__name__]", f"[{holder}.__module__]")]

    judged = judge({"lib.py": STORE, "test_lib.py": STORE_TEST}, {"lib.py": edits})

    calls = [witness.call for witness in judged.report.witnesses]
    assert ["a subclass of Store" in call for call in calls] == ([True] if breaks else [])
    if breaks:
        judged.assert_scripts_tell_the_sides_apart()


WRITER = """
    class Writer:
        def __init__(self):
            self.mark = "**"

        def stress(self, text):
            return ("" if self.mark else " ") + text + self.mark
"""
WRITER_TEST = "from lib import *\ndef test_it():\n    assert Writer().stress('a') == 'a**'\n"
ASSIGNING = 'writer = Writer()\nwriter.mark = "_"\n'


@pytest.mark.parametrize(
    ("readme", "more", "is_a_setting"),
    [
        (ASSIGNING, "", True),
        ("A Writer has a `mark`.\n", "", False),
        (ASSIGNING.replace("Writer", "Mock"), "", False),
        (ASSIGNING, "        def grow(self):\n            self.mark += '*'\n", False),
    ],
)
def test_a_field_is_varied_if_users_are_shown_to_assign_it(judge, readme, more, is_a_setting):
    files = {"lib.py": WRITER + more, "test_lib.py": WRITER_TEST, "README.md": readme}

    judged = judge(files, {"lib.py": [("if self.mark else", "if self.mark[0] else")]}, budget=300)

    calls = [witness.call for witness in judged.report.witnesses]
    assert ["obj.mark = ''" in call for call in calls] == ([True] if is_a_setting else [])
    if is_a_setting:
        judged.assert_scripts_tell_the_sides_apart()


LOADER = """
    class Missing(ImportError):
        pass

    def load(settings):
        if settings.kind != "simple":
            raise ImportError(settings.kind)
        return 1
"""
LOADER_TEST = """
    from lib import *

    def test_it():
        class Settings:
            pass

        settings = Settings()
        settings.kind = "simple"
        assert load(settings) == 1
"""


@pytest.mark.long
@pytest.mark.parametrize(("error", "blocks"), [("Missing", False), ("LookupError", True)])
def test_a_varied_test_may_get_a_subclass_of_the_old_error(judge, error, blocks):
    edits = [("raise ImportError", f"raise {error}")]

    judged = judge({"lib.py": LOADER, "test_lib.py": LOADER_TEST}, {"lib.py": edits})

    assert bool(judged.findings("load")) == blocks
    assert blocks or "narrower" in {note.kind for note in judged.findings("load", blocking=False)}


ORDER = """
    def arrange(items, hook):
        if len(items) > 1:
            raise ValueError("Give one item.")
        return hook(items)[:]
"""
ORDER_TEST = """
    from lib import *

    RANKS = [0, 2, 1]

    def test_it():
        def hook(items):
            items = sorted(items, key=lambda item: RANKS[item])
            return items

        assert arrange({0}, hook) == {1}
"""


@pytest.mark.long
def test_a_broken_callback_that_the_base_never_reached_is_no_difference(judge, monkeypatch):
    search, found = VariedComparison.search, []

    def search_and_note(*arguments):
        found.extend(search(*arguments))
        return found

    monkeypatch.setattr(VariedComparison, "search", search_and_note)
    files = {"lib.py": ORDER, "test_lib.py": ORDER_TEST.format([1], [1])}
    edits = {
        "lib.py": [("len(items) > 1", "len(items) > 99")],
        "test_more.py": ORDER_TEST.format([1, 2], [2, 1]),
    }

    judged = judge(files, edits, budget=600)

    assert judged.report.verdict == "pass"
    assert {one.kind.detail for one in found} == {"ValueError None"}
