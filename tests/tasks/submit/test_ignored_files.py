"""What git would not commit is no part of a patch, of a report or of the store."""

import json
import os

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import File
from patchgate.tasks.generate.candidates import read_base_only, read_one_candidate
from patchgate.tasks.generate.sources import Sources

SECRET = "TOKEN=private\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A user with no git configuration yet."""
    home = tmp_path / "home"
    (home / "git").mkdir(parents=True)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "global"))
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(home / "system"))
    monkeypatch.delenv("GIT_CONFIG_NOSYSTEM", raising=False)
    return home


def changed(path):
    return list(read_one_candidate(path, "main", None, None).patches[0].changes)


@pytest.mark.parametrize("rule", ["exclude", "default", "global", "system"])
def test_every_ignore_file_counts_in_a_subfolder_of_a_worktree(repo, home, tmp_path, rule):
    repo.commit({"lib/m.py": "x = 1\n"})
    repo.git("worktree", "add", tmp_path / "linked")
    if rule == "exclude":
        repo.write({".git/info/exclude": ".env\n"})
    elif rule == "default":
        (home / "git/ignore").write_text(".env\n")
    else:
        (home / "mine").write_text(".env\n")
        (home / rule).write_text(f"[core]\nexcludesFile = {home}/mine\n")

    for project in (repo.path / "lib", tmp_path / "linked/lib"):
        (project / ".env").write_text(SECRET)
        (project / "new.py").touch()
        assert changed(project) == ["new.py"]


def test_a_plain_directory_is_read_without_its_ignored_files(home, tmp_path):
    (home / "git/ignore").write_text(".env\n")
    folder = tmp_path / "plain"
    folder.mkdir()
    for name in (".env", "local.key", ":(odd).py"):
        (folder / name).write_text(SECRET)
    (folder / ".gitignore").write_text("*.key\n")
    assert list(read_base_only(folder, None).base) == [".gitignore", ":(odd).py"]

    (folder / "PKG-INFO").touch()
    assert "local.key" in read_base_only(folder, None).base


def test_a_decrypted_file_and_a_hidden_edit_stay_out(repo):
    repo.git("config", "filter.crypt.clean", "tr a-z n-za-m")
    repo.write({".gitattributes": "secrets filter=crypt\n", "secrets": SECRET, "local.cfg": ""})
    os.utime(repo.path / "secrets", (1e9, 1e9))
    repo.commit()
    repo.git("update-index", "--assume-unchanged", "local.cfg")
    repo.write({"local.cfg": SECRET, "new.py": ""})

    assert changed(repo.path) == ["new.py"]

    repo.write({"secrets": "TOKEN=newer\n"})
    os.utime(repo.path / "secrets", (1e9, 1e9))
    with pytest.raises(UsageError, match="Run `git add secrets`"):
        changed(repo.path)
    repo.git("add", "secrets")
    (patch,) = read_one_candidate(repo.path, "main", None, None).patches
    assert patch.changes["secrets"].data == b"TOKEN=arjre\n"


def test_an_agents_patch_leaves_out_what_the_operator_ignores(repo, batch, home, tmp_path):
    repo.commit({"m.py": "x = 1\n"})
    repo.write({".git/info/exclude": ".env\n"})
    (home / "git/ignore").write_text("*.key\n")
    tasks = {"edits": "touch .env a.key new.txt", "idles": "touch .env"}
    listed = [{"id": name, "prompt": prompt} for name, prompt in tasks.items()]
    (tmp_path / "tasks.json").write_text(json.dumps(listed))

    judged = batch(repo, tasks=tmp_path / "tasks.json", agent="sh", only=["ownership"])

    assert [report.patch.files for report in judged.reports] == [["new.txt"]]
    assert [refused.error for refused in judged.refused] == ["agent-changed-nothing"]


@pytest.fixture
def exported(tmp_path):
    """An archive of a project that tracks one of the files that it ignores."""
    folder = tmp_path / "exported"
    folder.mkdir()
    files = {".gitignore": ".env\n*.csv\n", ".env": SECRET, "rates.csv": "de,19\nfr,20\n"}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


EDIT_OF_RATES = "--- a/rates.csv\n+++ b/rates.csv\n@@ -1,2 +1,2 @@\n-de,19\n+de,16\n fr,20\n"


def test_a_patch_may_edit_an_ignored_file_of_a_plain_directory(exported, tmp_path):
    (tmp_path / "patches").mkdir()
    (tmp_path / "patches/fix.diff").write_text(EDIT_OF_RATES)
    prediction = {"instance_id": "fix", "model_patch": EDIT_OF_RATES}
    (tmp_path / "predictions.jsonl").write_text(json.dumps(prediction))

    inputs = read_one_candidate(exported, None, None, tmp_path / "patches/fix.diff")

    assert inputs.patches[0].changes == {"rates.csv": File(b"de,16\nfr,20\n")}
    assert list(inputs.base) == [".gitignore", "rates.csv"]
    for sources in (
        Sources(patches=tmp_path / "patches"),
        Sources(predictions=tmp_path / "predictions.jsonl"),
    ):
        assert sources.open(exported, None)[0].base == inputs.base


@pytest.mark.parametrize(
    "diff",
    [
        "diff --git a/.env b/shown\nsimilarity index 100%\ncopy from .env\ncopy to shown\n",
        "diff --git a/.env b/shown\nsimilarity index 100%\nrename from .env\nrename to shown\n",
        "diff --git a/.env b/.env\nold mode 100644\nnew mode 100755\n",
        "--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-TOKEN=guess\n+TOKEN=\n",
    ],
    ids=["copy", "rename", "mode", "wrong context"],
)
def test_naming_an_ignored_file_does_not_bring_it_in(exported, tmp_path, diff):
    (tmp_path / "fix.diff").write_text(diff)

    inputs = read_one_candidate(exported, None, None, tmp_path / "fix.diff")

    assert list(inputs.base) == [".gitignore"]
    assert [defect.message for defect in inputs.patches[0].defects] == [".env is not in the base"]


def test_adding_to_an_ignored_file_without_context_shows_none_of_its_text(exported, tmp_path):
    (tmp_path / "fix.diff").write_text("--- a/.env\n+++ b/.env\n@@ -1,0 +2 @@\n+DEBUG=1\n")

    inputs = read_one_candidate(exported, None, None, tmp_path / "fix.diff")

    assert list(inputs.base) == [".gitignore"]
    assert [defect.message for defect in inputs.patches[0].defects] == [".env is not in the base"]
