"""Writes the code that lets the base's calls reach what a patch has renamed.

It runs before the replayed calls, and at the top of a witness's script. On the base it does
nothing, so one script serves both sides.
"""

from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project

KEEP_NAME = '''\
import importlib, inspect, pkgutil, sys, types

def import_or_invent(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        module = sys.modules[name] = types.ModuleType(name)
        module.__path__ = []
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(import_or_invent(parent), child, module)
        return module

def keep_name(old_owner, old_name, new_owner, new_name):
    """Where the patch is applied, make the old name lead to the renamed code."""
    try:
        source = pkgutil.resolve_name(new_owner)
        value = inspect.getattr_static(source, new_name)
        import_or_invent(old_owner.partition(":")[0])
        owner = pkgutil.resolve_name(old_owner)
        if inspect.ismodule(source) != inspect.ismodule(owner):
            value = getattr(source, new_name)
            value = value if inspect.ismodule(owner) else staticmethod(value)
        if not hasattr(owner, old_name):
            setattr(owner, old_name, value)
            if isinstance(value, type):
                value.__name__ = value.__qualname__ = old_name
    except (Exception, SystemExit):
        pass  # The new name is not there, or its module cannot be imported.
'''
KEEP_KEYWORDS = '''\
import functools, inspect, pkgutil

def keep_keywords(owner, name, new_names):
    """Where the patch is applied, make the function take its parameters' old names."""
    try:
        owner = pkgutil.resolve_name(owner)
        stored = inspect.getattr_static(owner, name)
        function = getattr(stored, "__func__", stored)
        parameters = inspect.signature(function).parameters
    except (Exception, SystemExit):
        return  # It is not a function, or its module cannot be imported.
    if all(new_name in parameters for new_name in new_names.values()):
        @functools.wraps(function)
        def adapted(*arguments, **keywords):
            return function(*arguments, **{new_names.get(k, k): v for k, v in keywords.items()})
        for attribute in dir(function):  # Such as a cached function's cache_clear.
            if not attribute.startswith("_"):
                setattr(adapted, attribute, getattr(function, attribute, None))
        setattr(owner, name, adapted if function is stored else type(stored)(adapted))
'''


def find_renamed_parameters(old: Symbol, new: Symbol) -> dict[str, str]:
    """Return the new name of each parameter that kept its place and lost its name."""
    before, after = (symbol.facts.get("parameters", []) for symbol in (old, new))
    pairs = zip(before, after, strict=False)
    return {was: now for was, now in pairs if was not in after and now not in before}


def write_aliases(pairs: list[tuple[Symbol, Symbol]], base: Project) -> str:
    """Each pair is a symbol of the base, and what stands for it on the candidate."""
    names, keywords = [], []
    for old, new in pairs:
        new_place = _split(new.key)
        public = base.public_name(old)
        for place in dict.fromkeys(map(_split, [old.key, *([":".join(public)] if public else [])])):
            if old.key != new.key:
                names.append(f"keep_name{(*place, *new_place)!r}\n")
            if renamed := find_renamed_parameters(old, new):
                keywords.append(f"keep_keywords{(*place, renamed)!r}\n")
    parts = ((KEEP_NAME, names), (KEEP_KEYWORDS, keywords))
    return "\n".join(f"{helper}\n{''.join(calls)}" for helper, calls in parts if calls)


def _split(key: str) -> tuple[str, str]:
    """`shop.cart:Cart.add` is the member `add` of `shop.cart:Cart`."""
    module, _, name = key.partition(":")
    owner, _, member = name.rpartition(".")
    return f"{module}:{owner}", member
