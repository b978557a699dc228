"""What a function takes as `*args` and `**kwargs` and only passes on has its callee's types."""

import inspect

import pytest

from patchgate.containers.guest.replay.forwarding import Declared, expand_variadics


def draw(text: str, width: int = 10, *, fill: str = " "): ...
def by_both(*args, bold=False, **kwargs):
    draw(*args, **kwargs)


def by_name(text, **kwargs):
    draw(text, **kwargs)


def by_position(*args):
    draw(*args)


def with_a_fixed_width(*args, **kwargs):
    draw(*args, width=3, **kwargs)


def at_second_hand(**options):
    by_name("a", **options)


def with_a_local_callee(draw, **kwargs):
    draw(**kwargs)


def endlessly(**kwargs):
    endlessly(**kwargs)


def after_a_change(**kwargs):
    kwargs["width"] = int(kwargs["width"])
    draw(**kwargs)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (by_both, "(text: str, width: int = 10, *, bold=False, fill: str = ' ')"),
        (by_name, "(text, *, width: int = 10, fill: str = ' ')"),
        (by_position, "(text: str, width: int = 10, /)"),
        (with_a_fixed_width, "(text: str, *, fill: str = ' ')"),
        (at_second_hand, "(*, width: int = 10, fill: str = ' ')"),
        (with_a_local_callee, "(draw, **kwargs)"),
        (endlessly, "(**kwargs)"),
        (after_a_change, "(**kwargs)"),
    ],
)
def test_the_signature_is_what_a_caller_can_really_pass(function, expected):
    given = [Declared(one, __name__) for one in inspect.signature(function).parameters.values()]

    expanded = expand_variadics(given, function, owner=None)

    assert str(inspect.Signature([one.parameter for one in expanded])) == expected


SOURCE = """
    class Base:
        def __init__(self, title: str = "", underline: str = "-"):
            self._title, self._underline = title or "", underline

    class Heading(Base):
        def __init__(self, *args, level: int = 1, **kwargs):
            super().__init__(*args, **kwargs)
            self._level = level

        def render(self) -> str:
            return "#" * self._level + self._title + self._underline * 3
"""
TESTS = """
    from headings import Heading
    def test_render(): assert Heading("Tea", level=2).render() == "##Tea---"
"""
FILES = {"headings.py": SOURCE, "test_headings.py": TESTS}


def test_a_value_outside_the_parent_s_declared_types_does_not_block(judge):
    judged = judge(FILES, {"headings.py": [('title or ""', "title[:]")]}, budget=600)

    assert judged.gate.status == "pass"


def test_an_option_that_only_the_parent_names_is_varied(judge):
    edit = ("self._underline * 3", "self._underline[:1] * 3")
    judged = judge(FILES, {"headings.py": [edit]}, budget=600)

    assert "Heading(" in judged.witnesses("render")[0]
    assert "underline=" in judged.witnesses("render")[0]


@pytest.mark.long
def test_a_keyword_that_is_handed_on_is_also_given_by_position(judge):
    source = """
        import io

        def read(data, *args, **kwargs):
            return io.TextIOWrapper(io.BytesIO(data), *args, **kwargs).read()
    """
    test = "import lib\ndef test_it(): assert lib.read(b'a', encoding='ascii') == 'a'"
    edit = ("    return io", "    kwargs.setdefault('encoding', None)\n    return io")

    judged = judge({"lib.py": source, "test_lib.py": test}, {"lib.py": [edit]}, budget=400)

    [witness] = judged.report.witnesses
    assert witness.call.endswith(", 'ascii')")
    assert witness.now == "raises TypeError"
