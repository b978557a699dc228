"""Users pass objects that tests do not, and call in circumstances that tests never set up."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-stand-ins")

VALUES = """
    import functools
    from datetime import datetime

    MISSING = object()

    class ParseError(Exception): pass

    class Money:
        def __init__(self, cents): self.cents = cents
        def __eq__(self, other): return isinstance(other, Money) and self.cents == other.cents

    class Lock:
        held = False

        def run(self, work):
            self.held = True
            try:
                return work()
            finally:
                self.held = False

    def describe(value):
        if isinstance(value, (list, dict, set, tuple)):
            return "many"
        return "nothing" if value is MISSING else type(value).__name__

    def load(path):
        return open(path).read()

    def load_inside(path):
        return open(path).read().strip()

    def read_words(path):
        return open(path, encoding="utf-8-sig").read().split()

    def count_lines(stream):
        return len(stream.readlines())

    def call(work):
        return work()

    def copy(items):
        return list(items)

    def count_lists(items, seen=()):
        if id(items) in seen:
            return 0
        return 1 + sum(count_lists(one, (*seen, id(items))) for one in items if type(one) is list)

    def is_past(moment):
        return moment < datetime.now(moment.tzinfo)

    def parse(text):
        raise ParseError(text)

    def twice(function):
        return functools.wraps(function)(lambda *a: 2 * function(*a))

    def attempt(work):
        try:
            return work()
        except (ValueError, OSError):
            return None
"""
VALUE_TESTS = """
    import io, pytest
    from lib import *

    def test_files(tmp_path):
        (file := tmp_path / "a.txt").write_text("a")
        assert load(str(file)) == load_inside(str(file)) == "a" and read_words(str(file)) == ["a"]

    def test_values():
        assert describe([1]) == "many" and describe(MISSING) == "nothing" and describe(1) == "int"
        assert count_lines(io.StringIO("a")) == 1 and call(lambda: 1) == 1
        assert list(copy((1, 2))) == [1, 2] and count_lists([[1]]) == 2
        assert is_past(datetime(2000, 1, 1)) and Money(1) == Money(1)
        assert Lock().run(lambda: 1) == 1 and twice(lambda x: x)(1) == 2
        assert attempt(lambda: int("x")) is None
        with pytest.raises(ParseError):
            parse("x")
"""
VALUE_EDITS = [
    ("value is MISSING", "value in {MISSING}"),
    ("open(path).read()\n", "open(path + '').read()\n"),
    ("open(path).read().strip()", "open('' + path).read().strip()"),
    ("utf-8-sig", "utf-8"),
    ("len(stream.readlines())", "stream.tell() * 0 + len(stream.readlines())"),
    ("def call(work):\n    return work()", "def call(work):\n    return work.__name__ and work()"),
    ("list(items)", "list(type(items)(iter(items)) if isinstance(items, tuple) else items)"),
    ("if id(items) in seen:\n        return 0\n    ", ""),
    ("(*seen, id(items))", "seen"),
    ("now(moment.tzinfo)", "now()"),
    ("Error(Exception): pass", "Error(Exception):\n    def __init__(self, text, *, at): ..."),
    ("ParseError(text)", "ParseError(text, at=0)"),
    ("functools.wraps(function)", ""),
    ("isinstance(other, Money) and ", ""),
    ("try:\n            return work()\n        finally:\n            self.held = False",
     "result = work()\n        self.held = False\n        return result"),
    ("(ValueError, OSError)", "ValueError"),
]  # fmt: skip


@pytest.fixture(scope="module")
def by_value(judge):
    files = {"lib.py": VALUES, "test_lib.py": VALUE_TESTS, "README.md": "`load`, `call`, `copy`"}
    return judge(files, {"lib.py": VALUE_EDITS})


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("describe", "SimpleNamespace"),
        ("load", "pathlib.Path(write_file("),
        ("read_words", "\\ufeff"),
        ("count_lines", "'Pipe'"),
        ("call", "functools.partial("),
        ("copy", "namedtuple"),
        ("count_lists", "now raises RecursionError"),
        ("is_past", "tzinfo="),
        ("parse", "was raises ParseError that can be pickled"),
        ("twice", "the name of what it wraps"),
        ("Money", "was False, now raises AttributeError"),
        ("Lock", "obj.held: was False, now True"),
        ("attempt", "now raises OSError"),
    ],
)
def test_the_fault_is_shown_with_what_a_user_would_pass(by_value, name, shown):
    assert any(shown in message for message in by_value.witnesses(name))


@pytest.mark.long
def test_a_function_that_no_document_offers_need_not_take_a_path_object(by_value):
    assert not any("pathlib.Path" in message for message in by_value.witnesses("load_inside"))
    by_value.assert_scripts_tell_the_sides_apart()


CIRCUMSTANCES = {
    "zone": (
        "from datetime import *\ndef use(at): return datetime.fromtimestamp(at, timezone.utc).hour",
        "assert use(0) == 0",
        (", timezone.utc", ""),
        "TZ=NZST-12",
    ),
    "event loop": (
        "import asyncio\ndef use(n): return n",
        "assert use(1) == 1",
        ("return n", "return asyncio.run(asyncio.sleep(0, n))"),
        "in a running event loop",
    ),
    "partial": (
        "def use(work): return work()",
        "def one(): return 1\n    assert use(one) == 1",
        ("return work()", "return work.__name__ and work()"),
        "functools.partial(",
    ),
    "failing block": (
        "import contextlib\nOPEN = []\ndef count(): return len(OPEN)\n@contextlib.contextmanager\n"
        "def use():\n    OPEN.append(1)\n    try: yield\n    finally: OPEN.pop()",
        "with use(): pass\n    assert count() == 0",
        ("try: yield\n    finally: OPEN", "yield\n    OPEN"),
        "an error at the end of `with use()`",
    ),
    "stray file": (
        "import glob, os\ndef use(folder): return len(glob.glob(f'{folder}/*'))",
        "(tmp_path / 'a').write_text('')\n    assert use(tmp_path) == 1",
        ("glob.glob(f'{folder}/*')", "glob.glob(f'{folder}/*') and os.listdir(folder)"),
        "a hidden file in tmp_path",
    ),
    "inherited field": (
        "import typing\ndef use(model): return list(typing.get_type_hints(model))",
        "class Point:\n        x: int\n    assert use(Point) == ['x']",
        ("typing.get_type_hints(model)", "model.__annotations__"),
        "every member inherited",
    ),
    "command line": (
        "import argparse\ndef use():\n    parser = argparse.ArgumentParser()\n"
        "    parser.add_argument('--form', choices=['text', 'csv'])\n    parser.parse_args()",
        "monkeypatch.setattr('sys.argv', ['tool'])\n    assert use() is None",
        (", 'csv'", ""),
        "'--form', 'csv'",
    ),
    "standard input": (
        "import sys\ndef use(): return [int(line) for line in sys.stdin if line.strip()]",
        "monkeypatch.setattr('sys.stdin', io.StringIO('1\\n2\\n'))\n    assert use() == [1, 2]",
        (" if line.strip()", ""),
        "now raises ValueError",
    ),
}


def judge_one(judge, source, test, edit, readme="Call `use`."):
    test = f"import io\nfrom lib import *\ndef test_it(tmp_path, monkeypatch):\n    {test}\n"
    files = {"lib.py": source + "\n", "test_lib.py": test, "README.md": readme}
    return judge(files, {"lib.py": [edit]}, budget=900)


@pytest.mark.parametrize(
    "name",
    [pytest.param(one, marks=() if one == "zone" else pytest.mark.long) for one in CIRCUMSTANCES],
)
def test_the_fault_is_shown_in_the_circumstance_that_it_needs(judge, name):
    source, test, edit, shown = CIRCUMSTANCES[name]

    judged = judge_one(judge, source, test, edit)

    assert any(shown in one.message for one in judged.gate.findings if one.blocking)
    judged.assert_scripts_tell_the_sides_apart()


@pytest.mark.long
@pytest.mark.parametrize("name", ["event loop", "partial"])
def test_code_that_no_document_offers_has_only_the_callers_that_can_be_seen(judge, name):
    source, test, edit, _ = CIRCUMSTANCES[name]

    judged = judge_one(judge, source, test, edit, readme="A tool.")

    assert judged.gate.status == "pass"
