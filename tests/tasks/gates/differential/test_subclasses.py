"""What a patch breaks for a user's own subclass blocks, if the project invites subclasses."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-subclasses")

LIBRARY = '''
    import abc

    SEPARATOR = ","

    class Renderer:
        """Set `separator` in a subclass for another dialect."""

        separator = SEPARATOR

        def page(self, items):
            return [self.item(item) for item in items]

        def item(self, item):
            """Override this to draw an item."""
            return f"* {item}"

        def line(self, cells):
            return self.separator.join(cells)

        def titles(self, names):
            return [self.title(name) for name in names]

        def title(self, name):
            return self.clean(name).title()

        def clean(self, name):
            """Override this to normalise a name."""
            return name.strip()

        def footer(self):
            return self.signature()

        def signature(self):
            """Override this to sign a page."""
            return "me"

        def size(self):
            return self.width()

        def width(self, overwrite=False):
            """The argument overrides the default, which can be overridden by a variable too."""
            return 80

        @classmethod
        def make(cls):
            return cls()

    class Backend(abc.ABC):
        @abc.abstractmethod
        def get(self): ...

    class Undocumented(abc.ABC):
        """Subclasses define `put`."""

        @abc.abstractmethod
        def put(self): ...

    class LibError(Exception): pass
    class ParseError(LibError, ValueError): pass
    class ReadError(OSError): pass
    class OldBase(Exception): pass
    class WriteError(OldBase): pass
'''
TESTS = """
    from lib import *

    def test_all():
        renderer = Renderer.make()
        assert renderer.page(["a"]) == ["* a"] and renderer.line(["a", "b"]) == "a,b"
        assert renderer.titles([" a"]) == ["A"] and renderer.footer() == "me"
        assert renderer.size() == 80
"""
README = "Use a `Renderer`, and subclass `Backend` for another store.\n"
ABSTRACT = "\n\n    @abc.abstractmethod\n    def {}(self): ..."
EDITS = [
    ("self.item(item)", "self.item(item, mark='*')"),
    ("def item(self, item)", "def item(self, item, mark='*')"),
    ("self.separator.join", "SEPARATOR.join"),
    ("self.title(name) for", "name.strip().title() for"),
    (
        "return self.signature()",
        "return self._sign()\n\n    def _sign(self): return self.signature()",
    ),
    ("def signature(self)", "def signature(self, full=False)"),
    ("return self.width()", "return 80"),
    ("return cls()", "return Renderer()"),
    ("def get(self): ...", "def get(self): ..." + ABSTRACT.format("count")),
    ("def put(self): ...", "def put(self): ..." + ABSTRACT.format("drop")),
    ("(LibError, ValueError)", "(LibError)"),
    ("class OldBase(Exception): pass", "class NewBase(Exception): pass\nOldBase = NewBase"),
    ("WriteError(OldBase)", "WriteError(NewBase)"),
    ("ReadError(OSError)", "ReadError(LibError, OSError)"),
]


@pytest.fixture(scope="module")
def judged(judge):
    files = {"lib.py": LIBRARY, "test_lib.py": TESTS, "README.md": README}
    return judge(files, {"lib.py": EDITS}, budget=100)


def test_only_what_users_are_invited_to_override_is_reported(judged):
    messages = {one.message for one in judged.gate.findings if one.kind == "subclass"}

    assert messages == {
        "An override of Renderer.item(item): was fine, now raises TypeError",
        "An override of Renderer.separator, in Renderer.line: was fine, now has no effect",
        "An override of Renderer.clean, in Renderer.titles: was fine, now has no effect",
        "Renderer.make on a subclass: was fine, now gives a plain Renderer",
        "A subclass of Backend with no count: was fine, now raises TypeError",
    }


def test_an_error_may_gain_a_parent_but_not_lose_one(judged):
    assert judged.witnesses("ParseError") == [
        "issubclass(ParseError, ValueError): was True, now False"
    ]
    judged.assert_harmless("ReadError")
    assert not any("issubclass" in message for message in judged.witnesses("WriteError"))


@pytest.mark.long
def test_a_reader_can_run_each_script(judged):
    judged.assert_scripts_tell_the_sides_apart()
