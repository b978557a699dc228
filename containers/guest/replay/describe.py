"""Tells the host how the base's callables can be called."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
from collections.abc import Iterator
from typing import Any

from .annotations import type_of
from .forwarding import Declared, expand_variadics
from .recipes import Recipes
from .runner import lookup

MAX_CLASSES = 40
MAX_MEMBERS = 120
MAX_QUOTED_WORDS = 30
DJANGO_MODELS = "django.db.models.base"
PROPERTIES = (property, functools.cached_property)
QUOTED = re.compile(r"""["'`]([\w%.:/+ -]{1,24})["'`]""")


def describe(targets: list[str], packages: list[str]) -> dict[str, Any]:
    """Describe the targets, the classes that they mention, and those classes' members, by key."""
    found: dict[str, Any] = {}
    queue, classes = list(targets), 0
    recipes = Recipes(packages)
    for target in queue:
        if target in found:
            continue
        # A module may end its import with `sys.exit` or `pytest.skip`, and the others still count.
        with contextlib.suppress(BaseException):
            found[target] = entry = _describe_target(target, recipes)
            queue += entry.get("members", {}).values()
            for key in _find_classes([entry.get("parameters"), entry.get("returns")]):
                if key.partition(":")[0].partition(".")[0] in packages and key not in queue:
                    classes += 1
                    if classes <= MAX_CLASSES:
                        queue.append(key)
    return found


def _find_classes(value: Any) -> Iterator[str]:
    if isinstance(value, list) and value[:1] == ["class"]:
        yield value[1]
    elif isinstance(value, (list, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _find_classes(part)


def _describe_target(target: str, recipes: Recipes) -> dict[str, Any]:
    module, _, name = target.partition(":")
    owner, _, member = name.rpartition(".")
    holder = lookup(f"{module}:{owner}") if owner else None
    stored = inspect.getattr_static(holder, member) if owner else None
    if isinstance(stored, PROPERTIES):
        setter = getattr(stored, "fset", None)
        signature = (
            _describe_signature(setter, module, recipes, holder) if setter else {"parameters": []}
        )
        return {"kind": "property", **signature}
    value = lookup(target)
    if isinstance(value, type):
        return {
            "kind": "class",
            **_describe_signature(value, module, recipes),
            "returns": ["class", target],
            "ancestors": [f"{kind.__module__}:{kind.__qualname__}" for kind in value.__mro__],
            "members": {member: f"{target}.{member}" for member in _list_members(value, recipes)},
        }
    if not callable(value):
        return {"kind": "constant", "parameters": [], "value": recipes.attempt(value)}
    if any(kind.__module__ == "click.core" for kind in inspect.getmro(type(value))):
        return {"kind": "command", "parameters": []}
    bound = bool(owner) and not isinstance(stored, (staticmethod, classmethod, type))
    signature = _describe_signature(value, module, recipes, holder if bound else None)
    return {"kind": "method" if bound else "function", **signature}


def _list_members(kind: type, recipes: Recipes) -> list[str]:
    """Return the public methods and properties, and the special methods that the class is given."""
    owners = [owner for owner in kind.__mro__ if owner not in (object, BaseException, Exception)]
    names = {
        name
        for owner in owners
        for name, member in vars(owner).items()
        if not name.startswith("_") or name.endswith("__")
        if inspect.isroutine(member) or isinstance(member, PROPERTIES)
        if recipes.is_ours(owner) or not issubclass(kind, (str, bytes, int, float, tuple))
    }
    hooks = {"from_db"} if _is_made_by_django(kind) else set()
    return sorted(names - hooks)[:MAX_MEMBERS]


def _is_made_by_django(kind: Any) -> bool:
    """Only Django's own code builds a model from values in the order of its columns."""
    return isinstance(kind, type) and getattr(kind.__init__, "__module__", "") == DJANGO_MODELS


def _describe_signature(
    function: Any, module: str, recipes: Recipes, receiver: type | None = None
) -> dict[str, Any]:
    """For a method, `receiver` is its class, and the first parameter is left out."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        signature = inspect.signature(lambda *arguments: None)
    body = function.__init__ if isinstance(function, type) else function
    module = getattr(body, "__module__", None) or getattr(function, "__module__", module)
    given = list(signature.parameters.values())
    if receiver is not None and given and given[0].kind is not given[0].VAR_POSITIONAL:
        given = given[1:]
    if _is_made_by_django(function):
        given = [one for one in given if one.kind is not one.VAR_POSITIONAL]
    owner = function if isinstance(function, type) else receiver
    declared = expand_variadics([Declared(one, module) for one in given], body, owner)
    documentation = inspect.getdoc(function) or ""
    return {
        "parameters": [
            {
                "name": parameter.name,
                "kind": parameter.kind.name.lower(),
                "optional": parameter.default is not parameter.empty,
                "default": recipes.attempt(parameter.default),
                "type": type_of(parameter.annotation, declared_in),
            }
            for parameter, declared_in in declared
        ],
        "returns": type_of(signature.return_annotation, module),
        "words": list(dict.fromkeys(QUOTED.findall(documentation)))[:MAX_QUOTED_WORDS],
        "documented_errors": sorted(set(re.findall(r"\b[A-Z]\w*Error\b", documentation))),
    }
