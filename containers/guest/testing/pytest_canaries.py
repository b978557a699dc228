"""Places canaries among pytest's items."""

from __future__ import annotations

import unittest
from pathlib import Path
from typing import Any

import pytest

from . import canary


def plant(items: list[pytest.Item], root: Path, seed: float) -> dict[pytest.Item, pytest.Item]:
    """One per conftest.py, since its hooks see only the tests below it, and per style of test.
    Maps each canary to the real test beside it."""
    planted = {_beside(neighbour, seed): neighbour for neighbour in _neighbours(items, root)}
    for bird, neighbour in planted.items():
        _insert(items, bird, neighbour)
    return planted


def replant(items: list[pytest.Item], planted: dict[pytest.Item, pytest.Item]) -> None:
    """Puts back those that -k, -m or a hook deselected, where their file still has tests."""
    files = set(map(_file, items))
    for bird, neighbour in planted.items():
        if bird not in items and _file(neighbour) in files:
            _insert(items, bird, neighbour)


def _insert(items: list[pytest.Item], bird: pytest.Item, neighbour: pytest.Item) -> None:
    """After the last test of the file, so that no fixture is set up an extra time."""
    same_file = [index for index, item in enumerate(items) if _file(item) == _file(neighbour)]
    items.insert(same_file[-1] + 1 if same_file else len(items), bird)


def _file(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[0]


def _neighbours(items: list[pytest.Item], root: Path) -> list[pytest.Item]:
    scopes = {file: _conftest_folder(root, Path(file)) for file in set(map(_file, items))}
    groups: dict[tuple[Path, bool], list[pytest.Item]] = {}
    for item in items:
        groups.setdefault((scopes[_file(item)], bool(_test_case(item))), []).append(item)
    return [next(filter(_is_plain, group), group[0]) for group in groups.values()]


def _conftest_folder(root: Path, file: Path) -> Path:
    return next((up for up in file.parents if (root / up / "conftest.py").exists()), Path())


def _is_plain(item: pytest.Item) -> bool:
    excused = any(mark.name in ("skip", "skipif", "xfail") for mark in item.iter_markers())
    return isinstance(item, pytest.Function) and not excused


def _test_case(item: pytest.Item) -> type | None:
    holder = getattr(item, "cls", None)
    return holder if holder and issubclass(holder, unittest.TestCase) else None


def _beside(neighbour: pytest.Item, seed: float) -> pytest.Item:
    module = neighbour.getparent(pytest.Module) if isinstance(neighbour, pytest.Function) else None
    if module is None:
        name = canary.name_beside("test_examples", (), seed)
        test = canary.function(name, _file(neighbour), "examples")
        return pytest.Function.from_parent(neighbour.session, name=name, callobj=test)
    namespace = module.obj
    name = canary.name_beside(neighbour.name.partition("[")[0], vars(namespace), seed)
    test = canary.function(name, namespace.__file__, namespace.__name__)
    case = _test_case(neighbour)
    try:
        if not case:
            return _collect(module, name, test)
        holder = canary.name_beside(case.__name__, vars(namespace), seed)
        return _collect(module, holder, canary.case(holder, name, namespace.__file__, case))
    except (Exception, pytest.fail.Exception, pytest.skip.Exception):
        # The project's parametrization may know only the project's own tests.
        return pytest.Function.from_parent(module, name=name, callobj=test)


def _collect(module: pytest.Module, name: str, test: object) -> pytest.Item:
    setattr(module.obj, name, test)
    try:
        made: Any = module.ihook.pytest_pycollect_makeitem(collector=module, name=name, obj=test)
        nodes = made.collect() if isinstance(made, pytest.Collector) else made
        return next(node for node in nodes if isinstance(node, pytest.Item))
    finally:
        delattr(module.obj, name)
