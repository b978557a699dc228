"""Puts edited source in the place of test code that has already been imported.

A witness's script may carry this file.
"""

from __future__ import annotations
import __future__

import gc
from collections.abc import Collection
from types import CodeType, FunctionType


def find_functions(keys: Collection[str]) -> dict[str, list[FunctionType]]:
    """A key is a path and a name, as in `tests/test_cart.py:TestCart.test_add`."""
    found: dict[str, list[FunctionType]] = {key: [] for key in keys}
    paths = {key.partition(":")[0] for key in keys}
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__name__ == function.__code__.co_name:
            for path in filter(function.__code__.co_filename.endswith, paths):
                found.get(f"{path}:{function.__qualname__}", []).append(function)
    return found


def replace_code(functions: list[FunctionType], source: str) -> None:
    """The functions keep their identity, so that fixtures and decorators still hold them."""
    for function in functions:
        # Annotations must stay objects, or stay texts, as the test's own module has them.
        flags = function.__code__.co_flags & __future__.annotations.compiler_flag
        code = compile(source, function.__code__.co_filename, "exec", flags, dont_inherit=True)
        for name in function.__qualname__.split("."):
            code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
        if code.co_freevars == function.__code__.co_freevars:
            function.__code__ = code
