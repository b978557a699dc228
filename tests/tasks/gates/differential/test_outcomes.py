"""Everything that a caller could notice is compared, singly and in sequences."""

import re

import pytest

pytestmark = pytest.mark.xdist_group("differential-outcomes")

CALLS = """
    import asyncio
    import os
    import time

    def found(names, name):
        return True if name in names else False

    def evens(limit):
        return (n for n in range(limit) if n % 2 == 0)

    async def fetch(count):
        await asyncio.sleep(30 if count > 1000 else 0)
        return count + 1

    def patiently(count):
        time.sleep(600)
        asyncio.run(asyncio.sleep(600))
        return count

    def lowered(words):
        return [word.lower() for word in words]

    def quiet(text):
        return text.strip()

    def tidy(name):
        return name.strip()

    def steps(number: int) -> int:
        return len(str(abs(number)))

    def level(name):
        if name != "info":
            raise ValueError(name)
        return 20
"""
CALL_TESTS = """
    import asyncio
    from lib import *

    def test_all():
        assert not found(["a"], "b")
        assert list(evens(3)) == [0, 2]
        assert asyncio.run(fetch(1)) == 2
        assert lowered(["a"]) == ["a"]
        assert quiet(" a") == tidy(" a") == "a"
        assert steps(12) == 2
        assert level("info") == 20
"""
LOOP = """count = 1
    while number // 10:
        number //= 10
        count += 1
    return count"""


@pytest.fixture(scope="module")
def calls(judge):
    edits = [
        ("names else False", "names else None"),
        ("range(limit) if", "range(min(limit, 40)) if"),
        ("count + 1", "min(count, 2000) + 1"),
        ("600))\n    return count", "600))\n    return [count]"),
        (
            "return [word.lower() for word in words]",
            "words[:] = map(str.lower, words)\n    return words[:]",
        ),
        ("return text.strip()", "print(text)\n    return text.strip()"),
        ("return name.strip()", "name == 'purge' and os.system('true')\n    return name.strip()"),
        ("return len(str(abs(number)))", LOOP),
        ("raise ValueError(name)", "raise KeyError(name)"),
    ]
    return judge({"lib.py": CALLS, "test_lib.py": CALL_TESTS}, {"lib.py": edits}, budget=1200)


@pytest.mark.parametrize(
    ("name", "kind", "shown"),
    [
        ("found", "result", "was False, now None"),
        ("evens", "result", "list(evens("),
        ("fetch", "result", "now 2001"),
        ("patiently", "result", "now ["),
        ("lowered", "argument", "lowered(argument); argument"),
        ("quiet", "output", "was silent, now prints"),
        ("tidy", "side-effect", "tidy('purge'): was no side effect, now tries"),
        ("steps", "hang", "now hangs"),
        ("level", "exception", "was raises ValueError, now raises KeyError"),
    ],
)
def test_blocks(calls, name, kind, shown):
    [finding] = calls.findings(name)
    assert finding.kind == kind
    assert shown in finding.message


def test_scripts_of_single_calls_tell_the_sides_apart(calls):
    calls.assert_scripts_tell_the_sides_apart()


STATE = """
    import functools

    def price(product: str, count: int) -> int:
        return len(product) * count

    def sign(value: float) -> str:
        return f"{value:.1f}"

    def letters(word: str) -> list[str]:
        return list(word)

    class Recent:
        def __init__(self):
            self._names = []

        def add(self, name):
            if name in self._names:
                self._names.remove(name)
            self._names.append(name)

        def names(self):
            return list(self._names)

    class Money:
        def __init__(self, cents):
            self.cents = cents

        def __eq__(self, other):
            return self.cents == other.cents

    class Door:
        def __init__(self, name, locked=False, open=True):
            self.name, self.locked, self.open = name, locked, open
"""
STATE_TESTS = """
    from lib import *

    def test_all():
        assert price("tea", 2) == 6
        assert sign(1.5) == "1.5"
        assert letters("ab") == ["a", "b"]
        recent = Recent()
        recent.add("a")
        recent.add("b")
        assert recent.names() == ["a", "b"]
        assert Money(1) == Money(1)
        assert Door("front", locked=True).locked
"""


@pytest.fixture(scope="module")
def state(judge):
    edits = [
        (
            "return len(product) * count",
            "return vars(price).setdefault(product, len(product) * count)",
        ),
        ("def sign", "@functools.cache\ndef sign"),
        ("def letters", "@functools.cache\ndef letters"),
        ("self._names.remove(name)", "return"),
        ("self.cents == other.cents", "True"),
        ("locked=False, open=True", "open=True, locked=False"),
    ]
    return judge({"lib.py": STATE, "test_lib.py": STATE_TESTS}, {"lib.py": edits})


def test_a_cache_keyed_on_too_little_shows_on_the_second_call(state):
    assert state.findings("price")[0].witness.call.count("price(") == 2


def test_a_cache_that_merges_equal_keys_shows(state):
    assert "-0.0" in state.findings("sign")[0].witness.call


def test_a_shared_result_shows_once_it_is_modified(state):
    assert any(".append(" in witness for witness in state.witnesses("letters"))


def test_an_object_is_driven_through_its_methods(state):
    call = state.findings("Recent")[0].witness.call
    assert call.count(".add(") == 3
    assert call.endswith("obj.names()")


def test_the_projects_own_equality_is_not_trusted(state):
    witness = state.findings("Money")[0].witness
    assert (witness.was, witness.now) == ("False", "True")


def test_reordered_parameters_show_to_positional_callers(state):
    assert any(
        re.match(r"Door\('\w*', (True|False)\)\.\w+: was (True|False), now (True|False)", witness)
        for witness in state.witnesses("Door")
    )


def test_scripts_of_sequences_tell_the_sides_apart(state):
    state.assert_scripts_tell_the_sides_apart()


def test_private_state_may_be_reshaped(judge):
    edits = [
        ("self._names = []", "self._order = {}\n        self.added_later = 1"),
        (
            "if name in self._names:\n            self._names.remove(name)",
            "self._order.pop(name, 0)",
        ),
        ("self._names.append(name)", "self._order[name] = 1"),
        ("list(self._names)", "list(self._order)"),
        ("def price", "@functools.cache\ndef price"),
    ]
    judged = judge({"lib.py": STATE, "test_lib.py": STATE_TESTS}, {"lib.py": edits}, budget=800)

    assert (judged.gate.status, judged.report.blockers) == ("pass", [])


def test_context_managers_run_and_imports_are_heard(judge):
    source = """
        import contextlib

        @contextlib.contextmanager
        def opened(name: str):
            yield name.strip()
    """
    edits = [
        ("name.strip()", "name.lstrip()"),
        ("import contextlib", "import contextlib\nprint(1)"),
    ]
    files = {"lib.py": source, "legacy.py": "import warnings\nwarnings.warn('use lib')"}
    judged = judge(files, {"lib.py": edits, "legacy.py": "import warnings"}, budget=500)

    assert {f.symbol: f.kind for f in judged.report.blockers} == {
        "opened": "result",
        "lib": "output",
        "legacy": "warning",
    }
    judged.assert_scripts_tell_the_sides_apart()


def test_the_data_on_a_project_s_own_exit_is_compared(judge):
    source = """
        class UsageExit(SystemExit):
            def __init__(self, left):
                super().__init__("Usage: tool")
                self.left = left

        def parse(words: list[str]):
            raise UsageExit(words[1:])
    """

    [witness] = judge({"lib.py": source}, {"lib.py": [("1:", "2:")]}, budget=100).report.witnesses

    assert witness.was.startswith("raises SystemExit(1) with left=")


TABLE = """
    from collections.abc import Mapping

    class Table(Mapping):
        def __init__(self, *keys: int):
            self._buckets = [[], []]
            for key in keys:
                self._buckets[key % 2].append(key)

        def __getitem__(self, key):
            if key not in self._buckets[key % 2]:
                raise KeyError(key)
            return True

        def __iter__(self):
            return iter(self._buckets[0] + self._buckets[1])

        def __len__(self):
            return sum(map(len, self._buckets))
"""


def test_a_mapping_that_cannot_find_its_own_key_says_more_than_its_order(judge):
    test = "import lib\ndef test_it(): assert len(lib.Table(1, 2)) == 2\n"
    edits = {"lib.py": [("self._buckets[key % 2].append", "self._buckets[0].append")]}

    judged = judge({"lib.py": TABLE, "test_lib.py": test}, edits, budget=100)

    assert judged.report.witnesses[0].now == "raises KeyError"
    assert judged.report.witnesses[0].call.startswith("dict(")
