"""Places canaries among pytest's items."""

from __future__ import annotations

from pathlib import Path

import pytest

from . import canary


def plant(items: list[pytest.Item], root: Path, seed: float) -> dict[pytest.Item, pytest.Item]:
    """One per conftest.py, since its hooks see only the tests below it. Maps each canary to the
    real test beside it."""
    planted = {_beside(neighbour, seed): neighbour for neighbour in _neighbours(items, root)}
    for bird, neighbour in planted.items():
        insert(items, bird, neighbour)
    return planted


def insert(items: list[pytest.Item], bird: pytest.Item, neighbour: pytest.Item) -> None:
    """After the last test of the file, so that no fixture is set up an extra time."""
    same_file = [index for index, item in enumerate(items) if _file(item) == _file(neighbour)]
    items.insert(same_file[-1] + 1 if same_file else len(items), bird)


def _file(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[0]


def _neighbours(items: list[pytest.Item], root: Path) -> list[pytest.Item]:
    scopes = {file: _conftest_folder(root, Path(file)) for file in set(map(_file, items))}
    groups: dict[Path, list[pytest.Item]] = {}
    for item in items:
        groups.setdefault(scopes[_file(item)], []).append(item)
    return [next(filter(_is_plain, group), group[0]) for group in groups.values()]


def _conftest_folder(root: Path, file: Path) -> Path:
    return next((up for up in file.parents if (root / up / "conftest.py").exists()), Path())


def _is_plain(item: pytest.Item) -> bool:
    excused = any(mark.name in ("skip", "skipif", "xfail") for mark in item.iter_markers())
    return isinstance(item, pytest.Function) and not excused


def _beside(neighbour: pytest.Item, seed: float) -> pytest.Item:
    module = neighbour.getparent(pytest.Module) if isinstance(neighbour, pytest.Function) else None
    if module is None:
        name = canary.name_beside("test_examples", (), seed)
        test = canary.function(name, _file(neighbour), "examples")
        return pytest.Function.from_parent(neighbour.session, name=name, callobj=test)
    name = canary.name_beside(neighbour.name.partition("[")[0], vars(module.obj), seed)
    test = canary.function(name, module.obj.__file__, module.obj.__name__)
    setattr(module.obj, name, test)
    try:
        made = module.ihook.pytest_pycollect_makeitem(collector=module, name=name, obj=test)
        return made[0]
    except Exception:
        # The project's pytest_generate_tests may know only the project's own tests.
        return pytest.Function.from_parent(module, name=name)
    finally:
        delattr(module.obj, name)
