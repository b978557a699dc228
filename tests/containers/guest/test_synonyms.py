"""Another spelling of the very same code is no change, and one that only looks like it is."""

import ast

import pytest

from patchgate.containers.guest.outline.normalise import normalise
from patchgate.containers.guest.testing.respelling import unify_spelling

METHOD = "class A(B):\n    def f(self):\n        return {}\n"
SUPER = ("super(A, self).f()", "super().f()")


@pytest.mark.parametrize("unify", [normalise, unify_spelling])
@pytest.mark.parametrize(
    ("around", "old", "new", "is_same"),
    [
        (METHOD, *SUPER, True),
        (METHOD, "super(B, self).f()", "super().f()", False),
        ("@dataclass(slots=True)\n" + METHOD, *SUPER, False),
        (METHOD + "A = wrap(A)", *SUPER, False),
        (METHOD.format("[{} for _ in self]"), *SUPER, False),
        (METHOD.format("lambda: {}"), *SUPER, False),
        ("class A{}: x = 1", "(object)", "", True),
        ("class A{}: x = 1", "(object, B)", "(B)", False),
        ("raise {}()", "IOError", "OSError", True),
        ("from disk import IOError\nraise {}()", "IOError", "OSError", False),
        ("def f(IOError): pass\nraise {}()", "IOError", "OSError", True),
        ("class A:\n def list(self): return {}", "list()", "[]", True),
        ("class A:\n def list(): pass\n x = {}", "list()", "[]", False),
        ("class O:\n class A(B):\n  def f(self): return {}", *SUPER, False),
        ("open(path, {})", "'r', encoding=e", "encoding=e", True),
        ("open(path, {})", "'rb'", "", False),
        ("def f(open): open(path, {})", "'r'", "", False),
        ("x = {}", "'{} is {!r:>4}'.format(a, b)", "f'{a} is {b!r:>4}'", True),
        ("x = {}", "'{} is {}'.format(a, b)", "f'{b} is {a}'", False),
        ("x = {}", "'{0} is {0}'.format(a())", "f'{a()} is {a()}'", False),
        ("x = {}", "'%r is %r' % (a, b)", "f'{a!r} is {b!r}'", True),
        ("x = {}", "'%r is %r' % (a, b)", "f'{a} is {b}'", False),
        ("x = {}", "dict()", "{}", True),
        ("x = {}", "set()", "{}", False),
        ("x = {}", "not a in b", "a not in b", True),
        ("x = {}", "not a is b", "a is not b", True),
        ("x = {}", "not a == b", "a != b", False),
    ],
)
def test_only_exact_synonyms_are_the_same(unify, around, old, new, is_same):
    before, after = (ast.dump(unify(ast.parse(around.format(one)))) for one in (old, new))

    assert (before == after) is is_same


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'{} {}'.format(items, items.pop())", "f'{items} {items.pop()}'"),
        ("'%r %r' % (items, items.pop())", "f'{items!r} {items.pop()!r}'"),
        ("'%r' % maybe_a_tuple", "f'{maybe_a_tuple!r}'"),
        ("'%s' % (member,)", "f'{member}'"),
    ],
)
def test_a_format_that_may_give_another_text_is_a_change(old, new):
    assert ast.dump(normalise(ast.parse(old))) != ast.dump(normalise(ast.parse(new)))
