"""A report, decisions and settings from release 0.1.0. For its store, see test_history.py."""

import json
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from fixtures.reports import remove_colours

from patchgate.cli.main import main

RELEASED = Path(__file__).parents[1] / "data" / "release-0.1.0"
RUN, FINDING = "0ee2985cc4b9", "2ac939cf65"


@pytest.fixture
def run(patchgate):
    """Run a command in this process, on the released store, and return what it printed."""
    zipfile.ZipFile(RELEASED / "store.zip").extractall(patchgate.store)

    def run(*words):
        result = CliRunner().invoke(main, list(map(str, words)), env=patchgate.environment)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def project(shipping):
    names = ("config.toml", "manifest.json", "quarantine.json")
    shipping.commit({f".patchgate/{name}": (RELEASED / name).read_bytes() for name in names})
    return shipping


def list_values(document, path=()):
    if not isinstance(document, dict | list):
        return [(path, document)]
    items = document.items() if isinstance(document, dict) else enumerate(document)
    return [pair for key, value in items for pair in list_values(value, (*path, key))]


def test_the_stored_report_keeps_every_value(run):
    released = json.loads((RELEASED / "report.json").read_text())

    shown = json.loads(run("show", RUN, "--json"))

    assert set(list_values(released)) <= set(list_values(shown))


@pytest.mark.parametrize("format", ["markdown", "sarif", "junit", "html"])
def test_the_check_has_every_view(run, format):
    shown = run("show", RUN, "--format", format)

    assert "is_free(50)" in remove_colours(shown)
    assert "patchgate accept" in shown


@pytest.mark.parametrize("named", [RUN, RELEASED / "report.json"], ids=["store", "report file"])
def test_its_finding_is_explained(run, named):
    explained = run("explain", named, FINDING)

    assert "is_free(50): was True, now False" in explained
    assert "print(repr(is_free(50)))" in explained


def test_the_quarantine_is_listed(run, project, monkeypatch):
    monkeypatch.chdir(project.path)

    listed = run("quarantine", "list")

    assert "test_ship.py::test_small_order" in listed
    assert "SHOP-12" in listed


def test_the_decision_still_lifts_its_finding_in_a_new_check(project, check, tmp_path):
    zipfile.ZipFile(RELEASED / "store.zip").extractall(tmp_path / "store")
    project.edit("ship.py", ">=", ">")

    report = check(project, "differential", store=tmp_path / "store")

    [finding] = report.findings
    assert (report.verdict, finding.id, finding.blocking) == ("pass", FINDING, False)
    assert "Free only above 50" in str(finding.lifted)
