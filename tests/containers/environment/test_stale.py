"""What stands in for requirements and pytest settings that no longer work."""

from datetime import date

import pytest

from patchgate.containers.environment.needs import read_needs
from patchgate.containers.environment.retries import list_retries
from patchgate.containers.environment.substitutes import find_substitutes, free_test_tools
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.tolerating import find_obstacles, make_options

TODAY = date(2026, 6, 1)
APPLICATION = {
    "requirements.txt": "psycopg2==2.8\nlxml==4.1.*\npy==1.8\nclick",
    "test-requirements.txt": "faker>=2,<3\nrelic",
}


def test_only_test_tools_are_freed_and_they_keep_their_floors(tree_of):
    freed = free_test_tools(read_needs(tree_of(APPLICATION)))

    assert freed == {"faker<3,>=2": "faker>=2", "py==1.8": "py"}


@pytest.mark.parametrize(
    ("cause", "substitutes"),
    [
        ("Failed to build `lxml==4.1.1`", {"lxml==4.1.*": "lxml>=4.1"}),
        ("Failed to build `psycopg2==2.8`", {"psycopg2==2.8": "psycopg2-binary>=2.8"}),
        ("Failed to download and build `relic==0.1`", {"relic": ""}),
        ("Failed to build `click==8.0`", {}),
        ("Because click was not found and you require click, we can conclude", {}),
    ],
)
def test_what_the_project_needs_is_never_left_out(tree_of, cause, substitutes):
    needs = read_needs(tree_of(APPLICATION))

    assert find_substitutes(cause, needs, lambda: ["click==8.0"]) == substitutes


def test_only_a_stale_base_has_retries(tree_of):
    needs = read_needs(tree_of({"requirements.txt": "click"}))

    old = list_retries(needs, date(2020, 3, 4), TODAY, "3.12.1")

    assert [retry.as_of for retry in old] == [date(2020, 3, 4), date(2024, 6, 1), None]
    assert [retry.frees_pytest for retry in old] == [False, False, True]
    assert list_retries(needs, date(2026, 5, 1), TODAY, "3.12.1") == []


def test_the_other_options_outlive_a_missing_plugin(tree_of):
    tree = tree_of({"pytest.ini": "[pytest]\naddopts = -p gone -p no:doctest --strict-markers"})
    output = "ImportError: Error importing plugin \"gone\": No module named 'gone'"

    obstacles = find_obstacles(TestRun(runner="pytest", output=output), tree)

    assert make_options(obstacles, tree) == ["-o", "addopts=-p no:doctest --strict-markers"]


@pytest.mark.parametrize(("pytest_range", "has_py"), [(">=6.2.5,<7", True), (">=6", False)])
def test_the_plugins_of_an_old_pytest_keep_the_package_that_it_brought(
    tree_of, pytest_range, has_py
):
    needs = read_needs(tree_of({"test-requirements.txt": f"pytest{pytest_range}"}))

    assert ("py" in needs.requirements([])) is has_py


def test_a_bound_with_a_wildcard_is_read_without_it(tree_of):
    needs = read_needs(tree_of({"requirements.txt": "pygments>=2.11.*,<=2.16.*\nclick==8.*"}))

    assert sorted(needs.runtime) == ["click==8.*", "pygments<=2.16,>=2.11"]


@pytest.mark.parametrize("message", ["'cgi' is deprecated", "`dict` is deprecated", "Use new()"])
def test_a_deprecation_that_stops_the_tests_is_ignored_however_it_begins(tree_of, message):
    tree, run = tree_of({}), TestRun(runner="pytest", output=f"E   DeprecationWarning: {message}")

    assert make_options(find_obstacles(run, tree), tree) == [f"-Wignore:{message}"]


def test_a_test_requirement_at_a_retired_git_address_is_left_out(tree_of):
    tox = "[testenv]\ndeps =\n  pytest\n  git+git://example.invalid/imaging.git#egg=imaging\n"
    needs = read_needs(tree_of({"tox.ini": tox}))
    cause = "Unsupported Git URL scheme `git:` in imaging @ git+git://example.invalid/imaging.git"

    assert find_substitutes(cause, needs, list) == {
        "imaging @ git+git://example.invalid/imaging.git": ""
    }
