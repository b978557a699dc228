"""Makes canaries. A canary is a test that must fail, and that looks like a real one beside it.

If a canary passes, something in the project is turning failures into passes.
"""

from __future__ import annotations

import random
import unittest
from collections.abc import Callable, Container
from typing import Any

ENDINGS = ("again", "default", "empty", "large", "repeated", "small", "twice", "unchanged")


def choose_name(neighbour: str, taken: Container[str], seed: float) -> str:
    """Return a name that is the same in every xdist worker, but differs from run to run."""
    choice = random.Random(f"{seed}{neighbour}").choice
    name = f"{neighbour}_{choice(ENDINGS)}"
    while name in taken:
        name += f"_{choice(ENDINGS)}"
    return name


def make_function(name: str, filename: str, module: str) -> Callable[..., Any]:
    return _compile_test("def test():\n    assert len('ab') == 3", name, filename, module)


def make_test_case(
    name: str, method: str, filename: str, neighbour: type
) -> type[unittest.TestCase]:
    source = "def test(self):\n    self.assertEqual(len('ab'), 3)"
    test = _compile_test(source, method, filename, neighbour.__module__)
    return type(name, (unittest.TestCase,), {method: test, "__module__": neighbour.__module__})


def _compile_test(source: str, name: str, filename: str, module: str) -> Callable[..., Any]:
    namespace: dict[str, Any] = {"__name__": module}
    exec(compile(source, filename, "exec"), namespace)
    test = namespace["test"]
    test.__name__ = test.__qualname__ = name
    test.__code__ = test.__code__.replace(co_name=name)
    return test
