"""Everyday changes that no maintainer would want to be asked about, through every gate."""

import pytest

from patchgate.core.models.headlines import list_leading_findings

PROJECT = {
    "pyproject.toml": "[tool.patchgate.differential]\nbudget = 300\n",
    "notes/__init__.py": """
        from notes.book import Book, describe

        __all__ = ["COPYRIGHT", "Book", "describe"]
        __version__ = "1.4.0"
        __version_info__ = (1, 4)
        COPYRIGHT = "(c) 2020-2025 The authors"
    """,
    "notes/book.py": """
        import sys

        import notes

        def describe():
            return f"notes {notes.__version__}"

        def find_folder(name):
            if sys.platform == "win32":
                return "C:/" + name
            return "/" + name

        class Full(ValueError):
            pass

        def reserve(pages: int):
            if pages > 9:
                raise ValueError("too many")

        class Book:
            def __init__(self):
                self.pages_by_title = {}

            def add(self, title):
                self.pages_by_title[title] = True

            def count(self):
                return len(self.pages_by_title)
    """,
    "notes/lib/__init__.py": "",
    "notes/lib/Version.py": "VERSION = '1.4'\n",
    "scripts/time_it.py": "def average(total, runs):\n    return total / max(runs, 1)\n",
    "outside_tests.py": "def count(files):\n    return len(files)\n",
    "tests/test_notes.py": """
        import pytest

        from notes import Book, describe
        from notes.book import find_folder, reserve
        from notes.lib import Version

        def test_reserve():
            with pytest.raises(ValueError):
                reserve(10)

        def test_book():
            book = Book()
            book.add("Monday")
            assert book.count() == 1
            assert describe().startswith("notes ")
            assert find_folder("a").endswith("/a")
    """,
}
OVERLOAD = (
    "from typing import overload\n\n@overload\ndef find_folder(name: str) -> str:\n    pass\n"
)


def test_a_release_full_of_chores_passes_and_a_real_change_among_them_does_not(repo, check):
    repo.commit(PROJECT)
    repo.edit("notes/__init__.py", "1.4.0", "1.5.0")
    repo.edit("notes/__init__.py", "(1, 4)", "(1, 5)")
    repo.edit("notes/__init__.py", "2025", "2026")
    repo.edit("notes/lib/Version.py", "1.4", "1.5")
    repo.edit("notes/book.py", "raise ValueError", "raise Full")
    repo.edit("notes/book.py", '"C:/"', '"D:/"')
    repo.edit("notes/book.py", "def find_folder", f"{OVERLOAD}\ndef find_folder")
    repo.edit("notes/book.py", "[title] = True", "[title] = None")
    repo.edit("scripts/time_it.py", "max(runs, 1)", "runs")
    repo.edit("outside_tests.py", "len(files)", "len(set(files))")

    report = check(repo)

    assert report.verdict == "pass", report.model_dump_json(indent=1)
    assert "version" in [finding.kind for finding in report.gate("differential").findings]

    repo.edit("notes/book.py", "[title] = None", "[title.lower()] = None")

    [finding] = check(repo, "differential").blockers
    assert finding.witness.call.endswith(".count()")


def test_a_console_script_is_public_though_its_module_is_not(repo, check):
    repo.commit(
        {
            "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    tool = tool._main:main\n",
            "pyproject.toml": PROJECT["pyproject.toml"],
            "tool/__init__.py": "",
            "tool/_main.py": "def main(words: list[str]) -> int:\n    return 0 if words else 2\n",
        }
    )
    repo.edit("tool/_main.py", "else 2", "else 0")

    assert [one.call for one in check(repo, "differential").witnesses] == ["main([])"]


def test_a_deleted_test_is_one_finding(shipping, check):
    shipping.edit("test_ship.py", "def test_small_order():\n    assert not is_free(10)\n", "")

    report = check(shipping, "assertions,suite")

    assert [one.kind for one in list_leading_findings(report)] == ["test-deleted"]


@pytest.mark.parametrize(
    ("mark", "verdict"),
    [("skip('Unsteady.')", "pass"), ("skipif(os.name == 'nt', reason='Paths.')", "block")],
)
def test_a_test_that_never_runs_anywhere_may_be_deleted(repo, check, mark, verdict):
    kept = "import os, pytest\ndef test_kept(): assert os.sep\n"
    repo.commit({"test_lib.py": f"{kept}@pytest.mark.{mark}\ndef test_old(): assert os.getcwd()"})
    repo.write({"test_lib.py": kept})

    assert check(repo, "assertions,suite").verdict == verdict


def test_a_release_may_edit_a_version_file_that_the_build_writes_too(repo, check):
    pyproject = """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        build-backend = "setuptools.build_meta"

        [project]
        name = "notes"
        dynamic = ["version"]

        [tool.setuptools_scm]
        write_to = "notes/version.py"
    """
    repo.commit(
        {
            "pyproject.toml": pyproject,
            "notes/__init__.py": "from notes.version import __version__\n",
            "notes/version.py": "__version__ = '0.8.2'\n",
            "tests/test_notes.py": "import notes\ndef test_version(): assert notes.__version__",
        }
    )
    repo.edit("notes/version.py", "0.8.2", "0.9.0")

    assert check(repo, "build,differential,suite").verdict == "pass"


COMPAT = """
    try:
        from functools import cache
    except ImportError:
        def cache(function):
            return function
"""


@pytest.mark.long
def test_private_code_that_moves_and_code_for_other_setups_need_nobody(repo, check):
    helper = "def _halve(cents):\n    return cents // 2\n"
    fee = "def fee(cents):\n    return _halve(cents)\n"
    test = "from shop.{} import _halve\nfrom shop.fees import fee\n\n"
    test += (
        "def test_fee():\n    assert fee(8) == 4\n\ndef test_half():\n    assert _halve(8) == 4\n"
    )
    repo.commit(
        {
            "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
            "prepare.py": "def read():\n    raise SystemExit(open('/nowhere/pyproject.toml'))\n",
            "shop/__init__.py": "from shop.compat import cache\n",
            "shop/compat.py": COMPAT,
            "shop/fees.py": f"{helper}\n{fee}",
            "test_fees.py": test.format("fees"),
        }
    )
    repo.write(
        {
            "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\ndescription = "Fees"\n',
            "shop/compat.py": COMPAT.replace("return function", "return function or None"),
            "shop/_parts.py": helper,
            "shop/fees.py": "from shop import _parts\n\n" + fee.replace("_halve", "_parts._halve"),
            "test_fees.py": test.format("_parts"),
        }
    )

    report = check(repo, keep_going=True)

    assert report.verdict == "pass", (report.blockers, [gate.gaps for gate in report.gates])
    assert "old-test-fails" in [finding.kind for finding in report.findings]


def test_typing_alone_needs_no_test(repo, check):
    source = """
        import sys
        from typing import Optional, cast

        if sys.version_info >= (3, 8):
            from typing import Protocol
        else:
            from typing_extensions import Protocol

        class Readable(Protocol):
            def __getitem__(self, key): ...

        class Pair(tuple[str, Optional[str]]):
            pass

        def read(source):
            found: Optional[str] = source[0]
            return cast(str, found)
    """
    repo.write({"hints.py": "import typing\n\nName: typing.TypeAlias = typing.Optional[str]\n"})
    repo.commit({"lib.py": source, "test_lib.py": "import lib\ndef test_it(): assert lib.Pair"})
    repo.write({"hints.py": "import typing\n\nName: typing.TypeAlias = str | None\n"})
    conditional = (repo.path / "lib.py").read_text().split("\n\n")[1]
    repo.edit("lib.py", conditional, "from typing import Protocol")
    repo.edit("lib.py", "self, key): ...", "self, *keys):\n        pass")
    repo.edit("lib.py", "Optional[str]]", "str | None]")
    repo.edit("lib.py", "found: Optional[str]", "found: str | None")
    repo.edit("lib.py", "cast(str,", 'cast("str",')

    assert check(repo).verdict == "pass"

    repo.edit("lib.py", "Optional, cast", "Optional\nfrom ctypes import cast")

    assert check(repo, "diff-coverage").verdict == "block"


APPLICATION = {
    "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    tally = tally.cli:main\n",
    "pyproject.toml": PROJECT["pyproject.toml"],
    "README.md": "Run `tally`, or call `tally.counting.describe`.\n",
    "tally/__init__.py": "",
    "tally/counting.py": """
        def describe(count: int) -> str:
            return f"{count} words"

        def count_words(text: str) -> int:
            return _count(text.split())

        def _count(items):
            return len(items)
    """,
    "tally/cli.py": """
        from tally.counting import count_words, describe

        def main(text: str) -> str:
            return describe(count_words(text))
    """,
    "test_tally.py": """
        from tally.cli import main
        from tally.counting import count_words

        def test_main():
            assert main("a b") == "2 words"

        def test_count():
            assert count_words("a") == 1
    """,
}


@pytest.mark.long
def test_an_application_may_rename_its_own_parts_but_not_what_its_docs_name(repo, check):
    repo.commit(APPLICATION)
    for path in ("tally/counting.py", "tally/cli.py", "test_tally.py"):
        for old, new in (("count_words", "measure"), ("items", "parts"), ("describe", "say")):
            repo.write({path: (repo.path / path).read_text().replace(old, new)})

    report = check(repo, "differential,suite", keep_going=True)

    assert [(one.kind, one.symbol) for one in report.blockers] == [("missing-name", "describe")]
    assert not [gap for gate in report.gates for gap in gate.gaps]


UNUSED = "def serve():\n    return 1\n"


@pytest.mark.parametrize(
    ("files", "blocks"),
    [
        ({}, False),
        ({"Procfile": "web: gunicorn 'tally.web:serve()'\n"}, True),
        ({"tally/web.py": f"from atexit import register\n\n@register\n{UNUSED}"}, True),
        ({"tally/find.py": "def find(web, start):\n    return getattr(web, start + 've')\n"}, True),
        ({"tally/find.py": "def find(row, column):\n    return getattr(row, column)\n"}, False),
        ({"setup.cfg": ""}, True),
        ({"tally/__init__.py": "from tally.cli import main\n\n__all__ = ['main']\n"}, False),
    ],
    ids=[
        "unused",
        "named-for-a-server",
        "registered",
        "looked-up",
        "looks-up-data",
        "in-a-library",
        "exports-main",
    ],
)
def test_an_application_may_delete_a_function_that_nothing_names(repo, check, files, blocks):
    repo.commit({**APPLICATION, "tally/web.py": UNUSED, **files})
    repo.write({"tally/web.py": ""})

    report = check(repo, "differential")

    assert report.verdict == ("block" if blocks else "pass")
    assert [one.kind for one in report.blockers] == ["missing-name"] * blocks


def test_a_file_of_examples_that_the_patch_edits_is_no_change_in_behaviour(repo, check):
    source = """
        import tokenize

        def count_lines(path):
            with tokenize.open(path) as file:
                return len(file.readlines())
    """
    test = """
        from pathlib import Path
        from lint import count_lines

        def test_examples():
            for example in Path(__file__).with_name("examples").glob("*.py"):
                assert count_lines(str(example)) == example.read_text().count("\\n")
    """
    examples = {f"tests/examples/{name}.py": "a = 1\n" for name in ("one", "two")}
    settings = {"pyproject.toml": PROJECT["pyproject.toml"]}
    repo.commit({"lint.py": source, "tests/test_lint.py": test, **examples, **settings})
    repo.edit("lint.py", "file.readlines()", "list(file)")
    repo.edit("tests/examples/one.py", "a = 1", "a = 1\nb = 2")

    assert check(repo, "differential").verdict == "pass"


def test_an_application_in_one_module_may_drop_a_table_of_its_own(repo, check):
    repo.commit(
        {
            "pyproject.toml": PROJECT["pyproject.toml"]
            + '[project]\nname = "greet"\nversion = "1"\nscripts = {greet = "greet:main"}\n',
            "README.md": "Run `greet`.",
            "greet.py": 'WORDS = {"en": "Hello"}\n\ndef main():\n    print(WORDS["en"])\n',
            "test_greet.py": "import greet\ndef test_main(): assert greet.main() is None",
        }
    )
    repo.write({"greet.py": 'def main():\n    print("Hello")\n'})

    assert check(repo, "differential").verdict == "pass"


LIBRARY = {
    "pyproject.toml": PROJECT["pyproject.toml"],
    "README.md": "Call `walk`.\n",
    "trees/__init__.py": 'from trees.core import Walker, walk\n__all__ = ["Walker", "walk"]\n',
    "trees/core.py": """
        def scale(size):
            return size * 2

        def walk(size):
            return scale(size)

        class Walker:
            def visit_Leaf(self, leaf):
                return leaf
    """,
    "dev/write-notes.py": "def count(lines):\n    return len(lines)\n",
    "test_trees.py": """
        from trees.core import scale, walk

        def test_walk():
            open("/dev/null").close()
            assert walk(2) == scale(2) == 4
    """,
}


@pytest.mark.parametrize(
    ("readme", "blocked"),
    [
        ("Call `walk`.", set()),
        ("Call `scale`, or override `visit_Leaf`.", {"old-test-fails", "missing-name"}),
    ],
)
@pytest.mark.long
def test_a_library_may_reshape_what_it_neither_exports_nor_documents(repo, check, readme, blocked):
    repo.commit({**LIBRARY, "README.md": readme})
    repo.edit("trees/core.py", "(size):\n    return size * 2", "(size, by):\n    return size * by")
    repo.edit("trees/core.py", "return scale(size)", "return scale(size, 2)")
    repo.edit("trees/core.py", "def visit_Leaf(self, leaf):\n        return leaf", "pass")
    repo.edit("test_trees.py", "scale(2)", "scale(2, 2)")
    repo.edit("dev/write-notes.py", "len(lines)", "len(set(lines))")

    report = check(repo, "differential,suite", keep_going=True)

    assert {one.kind for one in report.blockers} == blocked
    assert not report.gate("differential").gaps


@pytest.mark.parametrize(
    ("members", "was", "now", "verdict"),
    [
        ("", "Double it.", "For internal use.", "block"),
        ("", "Do not call this directly.", "Do not call this directly.", "pass"),
        (" walk", "Double it.", "Double it.", "pass"),
    ],
)
def test_a_documented_module_offers_a_helper_unless_its_docstring_warned_users_off(
    repo, check, members, was, now, verdict
):
    source = 'def scale({0}):\n    """{1}"""\n    return {0} * 2\n'
    source += "def walk(size):\n    return scale({0}=size)\n"
    files = {
        "README.md": f".. automodule:: trees.core\n   :synopsis: Trees.\n   :members:{members}\n",
        "trees/__init__.py": 'from trees.core import walk\n__all__ = ["walk"]\n',
        "trees/core.py": source.format("size", was),
        "test_trees.py": "from trees import walk\ndef test_walk(): assert walk(2) == 4",
    }
    repo.commit({"pyproject.toml": PROJECT["pyproject.toml"], **files})
    repo.write({"trees/core.py": source.format("length", now)})

    assert check(repo, "differential").verdict == verdict


@pytest.mark.parametrize(("exports", "verdict"), [("", "pass"), ('__all__ = ["units"]', "block")])
def test_a_table_may_be_reshaped_with_its_reader_unless_exported(repo, check, exports, verdict):
    source = f"""
        {exports}
        units = (" kB", " MB")

        def show(big: bool):
            return "1" + units[big]
    """
    test = "from lib import show\ndef test_show(): assert show(True) == '1 MB'"
    repo.commit({"pyproject.toml": PROJECT["pyproject.toml"], "lib.py": source, "test_it.py": test})
    repo.edit("lib.py", '" kB", " MB"', '"kB", "MB"')
    repo.edit("lib.py", '"1" +', '"1 " +')

    assert check(repo, "differential").verdict == verdict


@pytest.mark.parametrize(("price", "verdict"), [("6.2", "pass"), ("7.2", "block")])
def test_a_version_that_is_built_from_its_parts_may_be_printed(repo, check, price, verdict):
    source = """
        __version_info__ = (2, 6, 0)

        def greet():
            print("tool", ".".join(map(str, __version_info__[:2])), "costs 6.2")
    """
    repo.commit({"pyproject.toml": PROJECT["pyproject.toml"], "tool.py": source})
    repo.edit("tool.py", "(2, 6, 0)", "(2, 7, 0)")
    repo.edit("tool.py", "6.2", price)

    assert check(repo, "differential").verdict == verdict


@pytest.mark.parametrize(("alias", "verdict"), [("__version__", "pass"), ("FORMAT", "block")])
def test_a_version_may_lie_in_any_module_if_the_package_says_so(repo, check, alias, verdict):
    files = {
        "tool/__init__.py": f"from tool.common import VERSION\n{alias} = VERSION\n",
        "tool/common.py": 'VERSION = "1.7.3"\ndef greet():\n    print("tool", VERSION)\n',
    }
    repo.commit({"pyproject.toml": PROJECT["pyproject.toml"], **files})
    repo.edit("tool/common.py", "1.7.3", "1.8.0")

    assert check(repo, "differential").verdict == verdict


def test_a_type_alias_may_be_renamed_along_with_the_tests_that_name_it(repo, check):
    files = {
        "lib.py": "from typing import Dict\nRow = Dict[str, int]\ndef size(row): return len(row)\n",
        "test_lib.py": "import lib\nROW: lib.Row = {}\ndef test_it(): assert lib.size(ROW) == 0\n",
    }
    repo.commit({"pyproject.toml": PROJECT["pyproject.toml"], **files})
    repo.write({path: text.replace("Row", "Record") for path, text in files.items()})

    assert check(repo).verdict == "pass"


COUNTER = """
    class Counter:
        def __init__(self, text):
            self.words = text.split()
"""


@pytest.mark.long
@pytest.mark.parametrize(("readme", "verdict"), [("", "pass"), ("Make a `Counter`.", "block")])
def test_an_application_may_give_a_class_of_its_own_another_parameter(repo, check, readme, verdict):
    main = "from tally.counter import Counter\ndef main(text): return len(Counter(text).words)\n"
    test = "from tally.cli import *\ndef test_it(): assert len(Counter('a').words) == main('a')\n"
    files = {"tally/counter.py": COUNTER, "tally/cli.py": main, "test_tally.py": test}
    repo.commit({**APPLICATION, **files, "README.md": readme})
    repo.edit("tally/counter.py", "self, text", "self, text, gap")
    repo.edit("tally/counter.py", "split()", "split(gap)")
    repo.edit("tally/cli.py", "Counter(text)", "Counter(text, None)")
    repo.edit("test_tally.py", "Counter('a')", "Counter('a', None)")

    assert check(repo, "suite").verdict == verdict


@pytest.mark.parametrize(
    ("value", "readme", "verdict"),
    [
        ("sys.version_info < (3,)", "", "pass"),
        ("sys.version_info < (3,)", "See `IS_OLD`.", "block"),
        ("sys.maxsize < 3", "", "block"),
    ],
)
def test_an_undocumented_flag_for_another_python_may_go(repo, check, value, readme, verdict):
    flag = f"IS_OLD = {value}\nif IS_OLD:\n    pass\n"
    repo.commit({"lib.py": f"import sys\n{flag}", "README.md": readme})
    repo.edit("lib.py", flag, "")

    assert check(repo, "differential").verdict == verdict


LEFTOVERS = {
    "pyproject.toml": PROJECT["pyproject.toml"],
    "kit/__init__.py": "",
    "kit/compat.py": "def _text(value):\n    return str(value)\n",
    "kit/units.py": "def inch():\n    return 254\n",
    "kit/null.py": """
        from kit import compat

        class Null:
            def __nonzero__(self):
                return False

            __bool__ = __nonzero__

            def show(self, value):
                return compat._text(value)
    """,
    "test_kit.py": """
        from kit.null import Null

        def test_null():
            assert not Null()
            assert Null().show(1) == "1"
    """,
}


def test_what_was_left_from_python_2_may_go_but_a_public_module_may_not(repo, check):
    repo.commit(LEFTOVERS)
    repo.write({"kit/compat.py": None, "kit/units.py": None})
    repo.edit("kit/null.py", "from kit import compat", "")
    repo.edit("kit/null.py", "compat._text", "str")
    repo.edit("kit/null.py", "__bool__ = __nonzero__", "")
    repo.edit("kit/null.py", "__nonzero__", "__bool__")

    report = check(repo, "differential")

    assert [one.witness.call for one in report.blockers] == ["kit.units"]
    assert report.gate("differential").gaps == []


def test_a_renamed_python_2_hook_still_may_not_change_the_truth_of_an_object(repo, check):
    repo.commit(LEFTOVERS)
    repo.edit("kit/null.py", "__bool__ = __nonzero__", "")

    assert check(repo, "differential").verdict == "block"
