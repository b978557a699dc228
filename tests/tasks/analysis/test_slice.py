import ast
import textwrap

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from patchgate.containers.guest.outline.modules import outline_source
from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.analysis.slice import build_slice
from patchgate.tasks.analysis.slice.outline import build_modules
from patchgate.tasks.analysis.slice.project import Project


def project(files):
    tree = Tree({path: File(textwrap.dedent(text).encode()) for path, text in files.items()})
    return Project(
        build_modules({path: outline_source(tree[path].data) for path in tree}, Layout(tree))
    )


def sliced(files, edits, **options):
    after = {path: text for path, text in (files | edits).items() if text is not None}
    return build_slice(project(files), project(after), list(edits), **options)


def readers(whole):
    return {f.change.symbol.name: [r.name for r in f.readers] for f in whole.impacts}


def test_a_constant_leads_to_its_readers_through_imports_and_other_constants():
    files = {
        "pkg/__init__.py": "",
        "pkg/limits.py": "MOST = 3\nTWICE = MOST * 2",
        "pkg/a.py": "from .limits import TWICE as T\ndef by_alias(): return T\ndef other(): pass",
        "pkg/b.py": "from pkg import limits\ndef by_module(): return limits.MOST",
        "pkg/c.py": "from .limits import *\ndef by_star(): return MOST",
    }
    whole = sliced(files, {"pkg/limits.py": "MOST = 4\nTWICE = MOST * 2"})

    assert sorted(readers(whole)["MOST"]) == ["by_alias", "by_module", "by_star"]


def test_users_go_up_to_public_entry_points():
    source = "def _low(): return {}\ndef _mid(): return _low()\ndef top(): return _mid()"
    [impact] = sliced({"m.py": source.format(1)}, {"m.py": source.format(2)}).impacts

    assert [user.name for user in impact.users] == ["_mid", "top"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("T = {}\nT['a'] = 1", "T = {}\nT['a'] = 2", "T"),
        ("if X:\n  T = 1", "if Y:\n  T = 1", "T"),
        ("from a import T", "from b import T", "T"),
        ("", "def T(): pass", "T"),
        ("T = []\nsetup(1)", "T = []\nsetup(2)", "<module>"),
        ("T = a()\nU = b()", "U = b()\nT = a()", "<module>"),
    ],
)
def test_import_time_code_is_felt_by_its_readers(before, after, expected):
    reader = "\ndef read(): return T"
    whole = sliced({"m.py": before + reader}, {"m.py": after + reader})

    assert readers(whole) == {expected: ["read"]}


def test_reordered_fields_change_the_class():
    whole = sliced({"m.py": "class P:\n x: int\n y: int"}, {"m.py": "class P:\n y: int\n x: int"})

    assert list(readers(whole)) == ["P"]


def test_a_new_override_disturbs_its_class():
    source = "class Box(dict):\n def size(self): return len(self)\n"
    whole = sliced({"m.py": source}, {"m.py": source + " def __len__(self): return 0"})

    assert readers(whole) == {"Box.__len__": ["Box.size"]}


def test_annotations_count_only_where_a_decorator_may_read_them():
    source = "def plain(x: {0}): pass\n@validate\ndef checked(x: {0}): pass"
    whole = sliced({"m.py": source.format("int")}, {"m.py": source.format("str")})

    assert list(readers(whole)) == ["checked"]


def test_a_module_that_keeps_its_name_may_move():
    source = "def f(): return 1"

    assert sliced({"m.py": source}, {"m.py": None, "src/m.py": source}).changes == []


def test_what_is_public():
    base = project(
        {
            "pkg/__init__.py": "from ._impl import shown\nimport os",
            "pkg/_impl.py": "def shown(): pass\ndef inner(): pass",
            "pkg/listed.py": "__all__ = ['_odd']\ndef _odd(): pass\ndef unlisted(): pass",
            "pkg/plain.py": "from typing import Union\nN = Union[int, str]\ntext = str\nA = 1",
        }
    )
    public = {s.name: base.public_name(s) for s in base.symbols() if base.public_name(s)}

    assert public == {
        "shown": ("pkg", "shown"),
        "_odd": ("pkg.listed", "_odd"),
        "A": ("pkg.plain", "A"),
    }


def test_symbols_can_be_named_in_the_settings_and_must_exist():
    files = {"m.py": "def f(): return 1"}

    assert list(readers(sliced(files, {}, named_in_settings=["m:f"]))) == ["f"]
    with pytest.raises(UsageError, match="m:g"):
        sliced(files, {}, named_in_settings=["m:g"])


def test_dynamic_lookups_are_named():
    source = "def f(): return {}\ndef run(name): return globals()[name]()"
    whole = sliced({"m.py": source.format(1)}, {"m.py": source.format(2)})

    assert whole.blind_spots() == ["m.py:2 run uses globals(), so it may reach changed code unseen"]


BODIES = ("return x + {}", "if x:\n    return {}\nreturn g0(x)", "for y in x:\n    yield (y, {})")
functions = st.lists(st.tuples(st.sampled_from(BODIES), st.integers(0, 9)), min_size=1, max_size=6)


def source_of(parts, lead="", between="\n"):
    bodies = (textwrap.indent(lead + body.format(number), "    ") for body, number in parts)
    return between.join(f"def g{index}(x):\n{body}\n" for index, body in enumerate(bodies))


@seed(0)
@settings(database=None, deadline=None)
@given(functions, st.text("ab #'", max_size=9), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_comments_docstrings_formatting_and_line_ends_change_nothing(parts, words, end, reformat):
    after = source_of(parts, f'"""{words}"""\n# {words}\n', f"\n\n#{words}\n")
    after = (ast.unparse(ast.parse(after)) if reformat else after).replace("\n", end)

    assert sliced({"m.py": source_of(parts)}, {"m.py": after}).changes == []


@seed(0)
@settings(database=None, deadline=None)
@given(functions, st.sets(st.integers(0, 5)))
def test_the_slice_holds_exactly_the_edited_functions(parts, edited):
    after = [(body, number + (index in edited)) for index, (body, number) in enumerate(parts)]
    whole = sliced({"m.py": source_of(parts)}, {"m.py": source_of(after)})

    assert set(readers(whole)) == {f"g{index}" for index in edited if index < len(parts)}
    assert all(len(change.added) == len(change.removed) == 1 for change in whole.changes)


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ("if c:\n  x = 0\n elif a:\n  x = 1\n elif b:\n  x = 2", [2, 3]),
        ("if a:\n  x = 1\n if b:\n  x = 2", [2]),
    ],
)
def test_a_new_elif_changes_no_later_branch_but_a_split_chain_is_a_change(body, added):
    old = "def f():\n if a:\n  x = 1\n elif b:\n  x = 2"

    [change] = sliced({"m.py": old}, {"m.py": f"def f():\n {body}"}).changes

    assert [statement.line for statement in change.added] == added


def test_an_attribute_of_an_argument_is_not_a_modules_import():
    files = {
        "pkg/__init__.py": "import json\ndef dump(x): return json.dumps(x)",
        "pkg/cli.py": "def choose(options): return options.json",
    }
    deferred = {"pkg/__init__.py": "def dump(x):\n  import json\n  return json.dumps(x)"}
    borrowing = {"pkg/a.py": "def load(x):\n  from pkg import json\n  return json.loads(x.json)"}

    assert readers(sliced(files, deferred)) == {"dump": []}
    assert readers(sliced(files | borrowing, deferred))["json"] == ["load"]


@pytest.mark.parametrize(
    ("body", "is_changed"),
    [
        ("text = f'{n} is low'\n  raise ValueError(text)", False),
        ("text = f'{n} is bad'\n  raise ValueError(text)", True),
        ("global text\n  text = f'{n} is low'\n  raise ValueError(text)", True),
    ],
)
def test_naming_an_errors_message_changes_nothing(body, is_changed):
    before = {"m.py": "def f(n):\n  raise ValueError(f'{n} is low')"}

    assert bool(sliced(before, {"m.py": f"def f(n):\n  {body}"}).changes) is is_changed


ORDER = """
    from dataclasses import dataclass
    {}
    @dataclass
    class Order:
        sizes: {} = None
    def count(order): return len(order.sizes)
    """
OLD_ORDER = ORDER.format("from typing import List, Optional", "Optional[List[int]]")


@pytest.mark.parametrize(
    ("annotation", "is_searched"),
    [
        ("list[int] | None", False),
        ("'None | list[int]'", False),
        ("list[str] | None", True),
        ("list[int]", True),
        ("ClassVar[list[int] | None]", True),
    ],
)
def test_a_respelled_field_needs_no_search(annotation, is_searched):
    whole = sliced({"m.py": OLD_ORDER}, {"m.py": ORDER.format("", annotation)})

    assert whole.changes
    assert bool(whole.impacts) is is_searched


@pytest.mark.parametrize(
    "other",
    [
        "from dataclasses import fields\ndef load(kind): return fields(kind)",
        "import typing as t\ndef load(kind): return t.get_type_hints(kind)",
        "def load(kind): return kind.__annotations__",
        "def load(kind): return getattr(kind, '__annotations__')",
        "import loader, m\ndef load(data): return loader.convert(m.Order, data)",
        "import m\ndef load(data):\n  import loader\n  return loader.convert(m.Order, data)",
        "import loader\ndef model(kind): return loader.convert(kind)",
        "import loader, m\nclass Checked(m.Order, loader.Model): pass",
        "import loader, m\ndef load(data): return _go(m.Order)\ndef _go(kind): loader.run(kind)",
    ],
)
def test_a_respelled_field_is_searched_if_its_annotation_may_be_read(other):
    files = {"m.py": OLD_ORDER, "other.py": other}

    assert "Order.sizes" in readers(sliced(files, {"m.py": ORDER.format("", "list[int] | None")}))


@pytest.mark.parametrize(
    ("new", "is_change"),
    [
        ("from .limits import MOST", False),
        ("from .others import MOST", True),
        ("if FAST:\n  from .limits import MOST", True),
    ],
)
def test_an_import_that_only_becomes_relative_is_no_change(new, is_change):
    reader = "\ndef read(): return MOST"
    files = {"pkg/__init__.py": "", "pkg/a.py": f"from pkg.limits import MOST{reader}"}

    assert bool(sliced(files, {"pkg/a.py": new + reader}).changes) == is_change
