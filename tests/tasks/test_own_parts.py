"""A project may change what none of its users could have relied on."""

import pytest

PRINTER = """
    class Printer:
        def __init__(self, width=5):
            self.width = width

        def show(self, text):
            return text.upper()
"""
APPLICATION = {
    "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    tally = tally.cli:main\n",
    "pyproject.toml": "[tool.patchgate.differential]\nbudget = 300\n",
    "tally/__init__.py": "",
    "tally/printing.py": PRINTER,
    "tally/cli.py": "from tally.printing import Printer\ndef main(): return Printer().show('a')\n",
    "test_it.py": "from tally.cli import *\ndef test_it(): assert Printer(3).show('a') == main()\n",
}


@pytest.mark.long
@pytest.mark.parametrize(("readme", "verdict"), [("", "pass"), ("Make a `Printer`.", "block")])
def test_an_application_may_drop_a_field_of_its_own_class(repo, check, readme, verdict):
    repo.commit({**APPLICATION, "README.md": readme})
    repo.edit("tally/printing.py", "self.width = width", "self._is_ready = True")

    assert check(repo, "differential").verdict == verdict


@pytest.mark.long
def test_a_documented_field_may_not_go_though_an_own_class_has_one_of_its_name(repo, check):
    page = "from dataclasses import *\n@dataclass\nclass Page:\n    text: str\n    width: int = 1\n"
    make = "def make_page(text: str):\n    return Page(text)\n"
    files = {"tally/pages.py": page + make, "README.md": "`make_page` gives a `Page`."}
    repo.commit({**APPLICATION, **files})
    repo.edit("tally/pages.py", "    width: int = 1\n", "")

    report = check(repo, "differential")

    assert "internal" not in [one.kind for one in report.gate("differential").findings]
    assert report.verdict == "block"


QUOTES = """
    # A text may be put between three quotes, such as \"\"\"
    class Reader:
        def __init__(self):
            self.positon = 0

        def advance(self):
            self.positon += 1
            return self.positon * 2

    def finish():
        '''End a text with \"\"\". {}'''
"""


@pytest.mark.parametrize(("said", "verdict"), [("", "pass"), ("See `positon`.", "block")])
def test_only_a_real_docstring_offers_an_attribute(repo, check, said, verdict):
    test = "import lib\ndef test_it(): assert lib.Reader().advance() == 2\n"
    repo.commit({"lib.py": QUOTES.format(said), "test_lib.py": test})
    source = (repo.path / "lib.py").read_text()
    repo.write({"lib.py": source.replace("self.positon", "self.position")})

    assert check(repo, "differential").verdict == verdict


TABLE = """
    def make_table(rows=None, labels=None):
        if rows is None:
            raise ValueError("Give the rows.")
        if labels is None:
            {}
        return len(rows)
"""


@pytest.mark.parametrize(
    ("without_labels", "refused"),
    [("raise ValueError('Give the labels.')", []), ("labels = []", ["make_table(rows)"])],
)
def test_a_default_that_the_base_refused_is_no_part_of_the_signature(
    repo, check, without_labels, refused
):
    test = "import lib\ndef test_it(): assert lib.make_table([1], ['a']) == 1\n"
    source = TABLE.format(without_labels).replace("ValueError", "Exception")
    repo.commit({"lib.py": source, "test_lib.py": test})
    repo.edit("lib.py", "rows=None, labels=None", "rows, labels")

    report = check(repo, "differential")

    assert report.verdict == ("block" if refused else "pass")
    assert {one.witness.call for one in report.blockers if one.kind == "signature"} <= {*refused}


SHAPES = """
    from abc import ABC, abstractmethod

    class _Shape(ABC):
        {}
        def area(self):
            "Return the area."

    class Square(_Shape):
        def area(self):
            return 4

    def measure(shape):
        return shape.area()
"""


@pytest.mark.parametrize(("mark", "verdict"), [("@abstractmethod", "pass"), ("", "inconclusive")])
def test_an_empty_abstract_method_may_go(repo, check, mark, verdict):
    test = "import lib\ndef test_it(): assert lib.measure(lib.Square()) == 4\n"
    repo.commit({"lib.py": SHAPES.format(mark), "test_lib.py": test})
    method = f'    {mark}\n    def area(self):\n        "Return the area."'.lstrip()
    repo.edit("lib.py", method, "pass")

    assert check(repo, "differential").verdict == verdict


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ('"1.2"', '"1.3"', "pass"),
        ("(1, 2)", "(1, 3)", "pass"),
        ('"1.2"', 'read("1.3")', "block"),
        ("LIMIT = 5", "LIMIT = 6", "block"),
    ],
)
def test_a_version_needs_no_test_that_imports_it(repo, check, old, new, verdict):
    about = '__version__ = "1.2"\nVERSION_INFO = (1, 2)\nLIMIT = 5\n'
    repo.commit({"about.py": about, "test_it.py": "def test_it(): assert len('a') == 1\n"})
    repo.edit("about.py", old, new)

    assert check(repo, "suite,diff-coverage").verdict == verdict


CONNECT = """
    def connect(host: str, secure: bool = False, cert=None):
        if secure and not cert:
            raise Exception("Give a cert.")
        return open("/no/such/" + host)
"""


def test_an_option_that_another_one_calls_for_keeps_its_default(repo, check):
    repo.commit({"lib.py": CONNECT})
    repo.edit("lib.py", "bool = False, cert=None", "bool, cert")

    assert check(repo, "differential").verdict == "block"


@pytest.mark.long
@pytest.mark.parametrize(("exports", "blocks"), [("", False), ("class Client(_Base): pass", True)])
def test_an_old_test_may_miscall_only_what_no_public_class_inherits(repo, check, exports, blocks):
    files = {
        "shop/__init__.py": f"from shop._base import Base as _Base\n{exports}\n",
        "shop/_base.py": "class Base:\n    def get(self, key, old):\n        return key\n",
        "test_it.py": "from shop._base import Base\ndef test_it():\n    got = Base().get(1, 0)\n",
    }
    repo.commit(files)
    repo.edit("shop/_base.py", ", old", "")
    repo.edit("test_it.py", ", 0", "")

    findings = check(repo, "suite").gate("suite").findings

    assert [(one.kind, one.blocking) for one in findings] == [("old-test-fails", blocks)]
