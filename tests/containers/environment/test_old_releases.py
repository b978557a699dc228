"""An old base gets the releases of its day, as far as they work on this Python."""

from contextlib import nullcontext
from datetime import date
from types import SimpleNamespace

import pytest

from patchgate.containers.environment.needs import read_needs
from patchgate.containers.environment.resolution import Installer, resolve_environment
from patchgate.containers.environment.substitutes import read_name
from patchgate.containers.environment.uv import explain
from patchgate.containers.sandbox import Environment, Leeway
from patchgate.core.errors import CannotJudge

DAY = date(2020, 3, 4)
PYPROJECT = """
[build-system]
requires = ["flit-core", "setuptools"]
build-backend = "flit_core.buildapi"

[project]
name = "shop"
version = "1.0"
dependencies = ["click", "lxml"]
"""


def pin(requirements, preferred, without=(), as_of=None, source_pins=()):
    """Each package has one release a year, which is named after that year."""
    kept = {read_name(one): one for one in preferred}
    year = as_of.year if as_of else 2026
    return [kept.get(name, f"{name}=={year}") for name in map(read_name, requirements)]


@pytest.fixture
def resolve(tree_of, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def resolve(unbuildable=()):
        def install(environment):
            for one in set(environment.pins) & set(unbuildable):
                raise explain(f"Failed to build `{one}`")

        installer = Installer(SimpleNamespace(pin=pin, find_without_wheels=lambda _: []), install)
        blank = Environment(sandbox="local", key="python", python="3.12.1")
        needs = read_needs(tree_of({"pyproject.toml": PYPROJECT}))
        leeway = Leeway(written=DAY, frees_tools=True, as_of=DAY)
        return resolve_environment(blank, needs, [], None, leeway, lambda _: nullcontext(installer))

    return resolve


def test_only_the_release_that_no_longer_builds_gives_way_to_a_newer_one(resolve):
    assert {"click==2020", "lxml==2026"} <= set(resolve(unbuildable=["lxml==2020"]).pins)


def test_a_package_of_which_no_release_builds_is_reported(resolve):
    with pytest.raises(CannotJudge) as raised:
        resolve(unbuildable=["lxml==2020", "lxml==2026"])

    assert "Failed to build `lxml==2026`" in raised.value.cause


def test_the_backend_is_that_of_the_day_but_setuptools_is_new_enough_for_this_python(resolve):
    assert {"flit-core==2020", "setuptools==2024"} <= set(resolve().build_pins)
