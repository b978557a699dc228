"""Writes the scripts that play a user's subclass.

A test makes its objects in its own way. So most of these put the override on the class itself,
which the class's own code cannot tell from one in a subclass.
"""

from patchgate.tasks.analysis.inputs.catalog import Signature
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.witness.frameworks import write_test_runner
from patchgate.tasks.context.gate_context import GateContext

WORKS = "the subclass works"
WITHOUT_METHOD = """\
{set_up}
import pkgutil

parent = pkgutil.resolve_name({parent!r})
written = dict.fromkeys(parent.__abstractmethods__ - {{{name!r}}})
try:
    object.__new__(type(parent)("Own", (parent,), written))
    print({works!r})
except TypeError as error:
    print("raises TypeError:", error)
"""
WITH_OVERRIDE = """\
import contextlib, inspect, io, pkgutil, random, sys

seen = []

{override}

def override():
    for owner in map(pkgutil.resolve_name, {owners!r}):
        if {name!r} in vars(owner):
            setattr(owner, {name!r}, make_override(vars(owner)[{name!r}], owner))

{run}
print({works!r} if seen and seen[-1] else "the subclass is broken")
"""
NOTING_USE = """\
def make_override(inherited, _owner):
    class Override:
        def __get__(self, instance, owner):
            seen.append(True)
            bind = getattr(inherited, "__get__", None)
            return bind(instance, owner) if bind else inherited

    return Override()"""
NOTING_CLASS_OF_RESULT = """\
def make_override(inherited, owner):
    subclass = type(owner)(owner.__name__, (owner,), {"__slots__": ()})

    class Override:
        def __get__(self, instance, _):
            if type(instance) is owner:
                instance.__class__ = subclass

            def call(*given, **named):
                result = inherited.__get__(instance, subclass)(*given, **named)
                seen.append(type(result) is subclass or any(seen))
                return result

            return call

    return Override()"""
OLD_OVERRIDE = """\
def make_override(inherited, _owner):
    def written({parameters}):
        pass

    def call(*given, **named):
        # A call through `super()` never meets a user's override.
        if "super" not in (code := sys._getframe(1).f_code).co_names or code.co_name != {name!r}:
            seen.append(False)
            written(*given, **named)
            seen.append(True)
        return inherited(*given, **named)

    call.__signature__ = inspect.signature(written)
    return call if inspect.isfunction(inherited) else inherited"""
STARS = {"var_positional": "*", "var_keyword": "**"}


def write_without_method(set_up: str, method: Symbol) -> str:
    parent = method.key.rpartition(".")[0]
    script = WITHOUT_METHOD.format(set_up=set_up, parent=parent, name=method.member, works=WORKS)
    return script.lstrip()


def write_with_override(
    context: GateContext, test: str, versions: list[Symbol], override: str
) -> str:
    """`versions` are the members to replace, and `override` defines `make_override`."""
    return WITH_OVERRIDE.format(
        override=override,
        owners=[one.key.rpartition(".")[0] for one in versions],
        name=versions[0].member,
        run=write_test_runner(context, test, "override()"),
        works=WORKS,
    )


def write_old_override(signature: Signature) -> str:
    """Write an override that takes just the arguments that the base's method does."""
    written = ["self"]
    for one in signature.parameters:
        if one.kind == "keyword_only" and not any(part.startswith("*") for part in written):
            written.append("*")
        default = "=None" if one.optional and not one.is_variadic else ""
        written.append(STARS.get(one.kind, "") + one.name + default)
    return OLD_OVERRIDE.format(parameters=", ".join(written), name=signature.member)
