"""No file that a person typed is misread, or passed over, in silence."""

import json

import pytest

from patchgate.containers.environment.index import index_access
from patchgate.containers.environment.needs import read_needs
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.decisions import Decisions, load_decisions
from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout
from patchgate.core.project.oracles import load_oracles
from patchgate.core.settings.schema import EnvironmentSettings, Settings
from patchgate.tasks.gates.assertions.snapshots import check_snapshots
from patchgate.tasks.gates.ownership.sources import find_new_sources
from patchgate.tasks.generate.predictions import Predictions
from patchgate.tasks.generate.task_list import read_tasks

CP1250_REQUIREMENTS = "six\n# Łódź\n".encode("cp1250")


def tree(files):
    return Tree({p: File(v.encode() if isinstance(v, str) else v) for p, v in files.items()})


def test_a_repeated_key_drops_no_task_and_no_prediction(tmp_path):
    file = tmp_path / "list.json"

    file.write_text('{"a": {"prompt": "one"}, "a": {"prompt": "two"}}')
    with pytest.raises(UsageError, match="the key `a` twice"):
        read_tasks(file)

    file.write_text('{"a": {"model_patch": "one"}, "a": {"model_patch": "two"}}')
    with pytest.raises(UsageError, match="the key `a` twice"):
        Predictions(path=str(file)).orders()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tests\\test_a.py::test_b[x\\ny]", "tests/test_a.py::test_b[x\\ny]"),
        ("tests\test_a.py::test_b", "tests/test_a.py::test_b"),
        ("./tests/test_a.py::test_b", "tests/test_a.py::test_b"),
        ("tests\\golden\\a.txt", "tests/golden/a.txt"),
        ("App\\CartTest::testTotal", "App\\CartTest::testTotal"),
        ("reads a\\b.txt", "reads a\\b.txt"),
    ],
)
def test_a_test_id_may_be_typed_with_backslashes(typed, meant):
    waivers = json.dumps([{"test_id": typed, "reason": "Gone"}])

    [waiver] = load_decisions(tree({".patchgate/waivers.json": waivers})).waivers

    assert waiver.test_id == meant


def test_a_requirements_file_may_be_named_with_backslashes():
    base = tree({"requirements.txt": "-r deps\\run.txt", "requirements/lint.txt": "idna"})
    changes = {"deps/run.txt": File(b"six @ https://example.invalid/six.whl")}
    after = base.with_changes(changes)

    needs = read_needs(after, EnvironmentSettings(groups=["requirements\\lint.txt"]))

    assert needs.runtime == ["six @ https://example.invalid/six.whl"]
    assert needs.tests == ["idna"]
    assert [path for path, _, _ in find_new_sources(changes, base, after)] == ["deps/run.txt"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("invariant.py", "invariants.py"),
        ("Relations.py", "relations.py"),
        ("invariants.py.txt", "invariants.py"),
        ("quarantine.yaml", "quarantine.json"),
    ],
)
def test_a_misnamed_oracle_or_decisions_file_is_refused(name, meant):
    with pytest.raises(UsageError, match=f"Rename it to .patchgate/{meant}"):
        load_oracles(tree({f".patchgate/{name}": ""}), Settings(), Decisions())


def test_an_oracle_s_helpers_and_data_may_have_any_name():
    files = tree({".patchgate/probe.py": "", ".patchgate/relations.json": ""})

    assert load_oracles(files, Settings(), Decisions()) == files


@pytest.mark.parametrize("path", ["requirements.txt", "setup.cfg", "tox.ini", "pyproject.toml"])
def test_a_declaration_that_cannot_be_read_is_named(path):
    with pytest.raises(Unsatisfiable, match=f"{path} cannot be read: line 2 is not UTF-8"):
        read_needs(tree({path: CP1250_REQUIREMENTS}))


def test_a_requirements_file_that_cannot_be_searched_needs_review():
    hidden = "--index-url https://example.invalid/\n".encode("utf-16-le")
    base = tree({"tests/data/requirements.txt": CP1250_REQUIREMENTS})
    changes = {"constraints.txt": File(hidden)}

    [(path, _, said)] = find_new_sources(changes, base, base.with_changes(changes))

    assert path == "constraints.txt"
    assert "cannot be searched" in said


def test_a_snapshot_that_changes_only_in_bytes_that_are_not_utf8_is_rewritten():
    path = "tests/golden/city.txt"
    base, candidate = (tree({path: city.encode("cp1250")}) for city in ("Łódź", "Żódź"))

    [finding] = check_snapshots(base, candidate, Layout(base), [path])

    assert finding.kind == "expected-value-rewritten"


def test_the_index_in_a_pip_conf_is_never_passed_over(tmp_path, monkeypatch):
    file, text = tmp_path / "pip.conf", "[global]\nindex-url = https://example.invalid/simple\n"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(file))
    for name in ("PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.delenv(name, raising=False)

    file.write_bytes(text.encode("utf-16"))
    assert index_access().variables["UV_INDEX_URL"] == "https://example.invalid/simple"

    file.write_bytes(text.encode("utf-16-le"))
    with pytest.raises(CannotJudge, match="cannot be read: line 1"):
        index_access()


def test_a_base_file_that_cannot_be_read_makes_a_check_inconclusive(shipping, check):
    shipping.commit({"setup.cfg": "[metadata]\nauthor = Łódź\n".encode("cp1250")})
    shipping.write({"new.py": "x = 1\n"})

    report = check(shipping, "build")

    assert report.verdict == "inconclusive"
    assert "setup.cfg cannot be read: line 2 is not UTF-8" in report.gate("build").reason


def test_a_patch_that_makes_a_declaration_unreadable_is_blocked(shipping, check):
    shipping.write({"requirements.txt": CP1250_REQUIREMENTS})

    [finding] = check(shipping, "build").gate("build").findings

    assert finding.blocking
    assert "requirements.txt cannot be read: line 2 is not UTF-8" in finding.message
