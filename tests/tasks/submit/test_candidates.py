"""The base and the patch, as read from real repositories and folders."""

import hashlib
import io
import os
import shutil
from pathlib import Path

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch import limits
from patchgate.core.patch.tree import File
from patchgate.tasks.generate.candidates import read_one_candidate

DIFF = b"--- a/m.py\n+++ b/m.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"


@pytest.fixture(autouse=True)
def base(repo):
    return repo.commit({"m.py": "x = 1\n"})


def changes(path, base=None, head=None, patch=None, own=()):
    (found,) = read_one_candidate(path, base, head, patch, own).patches
    assert found.defects == ()
    return {path: file and file.data for path, file in found.changes.items()}


def refusal(path, base=None, head=None, patch=None):
    with pytest.raises(UsageError) as raised:
        read_one_candidate(path, base, head, patch)
    return raised.value


def test_the_working_tree_is_all_that_git_would_add(repo):
    repo.commit({"gone.py": "", "staged.py": "", ".gitignore": "*.log\n"})
    repo.write({"staged.py": "a\n"})
    repo.git("add", "staged.py")
    repo.write({"m.py": "x = 2\n", "gone.py": None, "new dir/naïve.py": "b\n", "run.log": ""})
    repo.write({"__pycache__/m.pyc": "", "env/pyvenv.cfg": "", "env/lib/site.py": ""})
    repo.git("add", "--intent-to-add", "new dir")

    assert changes(repo.path) == {
        "gone.py": None,
        "m.py": b"x = 2\n",
        "new dir/naïve.py": b"b\n",
        "staged.py": b"a\n",
    }


def test_a_revision_is_compared_with_the_tip_of_the_base_and_no_tag_poses_as_that(repo):
    repo.git("switch", "--create", "agent")
    repo.commit({"m.py": "x = 2\n"})
    repo.git("switch", "main")
    tip = repo.commit({"later.py": ""})
    repo.git("tag", "main", "agent")

    inputs = read_one_candidate(repo.path, None, "agent", None)

    assert list(inputs.patches[0].changes) == ["m.py"]
    assert (inputs.base_name, inputs.base_commit) == ("main", tip)
    assert list(inputs.base) == list(inputs.tip) == ["later.py", "m.py"]


def test_the_base_knows_its_nearest_tag(repo):
    repo.git("tag", "v1.2")
    repo.commit()
    repo.write({"m.py": "x = 2\n"})

    assert read_one_candidate(repo.path, None, None, None).tag == "v1.2"


def test_the_default_branch_is_origins_and_a_stale_local_copy_gives_way(repo, tmp_path):
    repo.git("branch", "--move", "stable")
    clone = tmp_path / "clone"
    repo.git("clone", ".", clone)
    repo.git("-C", clone, "switch", "--create", "agent")
    (clone / "m.py").write_text("x = 2\n")
    assert read_one_candidate(clone, None, None, None).base_name == "stable"

    repo.commit({"theirs.py": ""})
    repo.git("-C", clone, "pull", "origin", "stable")

    assert read_one_candidate(clone, None, None, None).base_name == "origin/stable"
    assert list(changes(clone)) == ["m.py"]


def test_nothing_configured_is_run_and_the_checkout_is_untouched(repo, tmp_path):
    repo.commit({".gitattributes": "*.py diff=spy\n*.txt filter=spy\n", "same.txt": "text\n"})
    # As after an edit within the second in which the index was written.
    os.utime(repo.path / ".git/index", (1e9, 1e9))
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    spy.chmod(0o755)
    shutil.copy(spy, repo.path / ".git/hooks/post-index-change")
    repo.write({"m.py": "x = 2\n"})
    for key in ("filter.spy.clean", "diff.spy.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", key, spy)

    def state():
        return {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}

    before = state()
    assert changes(repo.path) == {"m.py": b"x = 2\n"}
    assert state() == before
    assert not (tmp_path / "ran").exists()


def test_personal_git_settings_change_nothing(repo, tmp_path, monkeypatch):
    repo.write({"m.py": "x = 2\n", "naïve.py": "y\n"})
    (tmp_path / "config").write_text(
        "[core]\nautocrlf = true\nquotePath = true\n"
        "[diff]\nnoprefix = true\n[color]\nui = always\n[status]\nshowUntrackedFiles = no\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "another-index"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another-repository"))

    assert changes(repo.path) == {"m.py": b"x = 2\n", "naïve.py": b"y\n"}


def test_how_a_checkout_spells_a_file_is_no_change(repo):
    model = b"\0weights"
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 8\n"
    (repo.path / "link").symlink_to("m.py")
    repo.commit({"same.py": "a\nb\n", "model": pointer.format(hashlib.sha256(model).hexdigest())})
    repo.commit({"far/away.py": ""})
    repo.git("sparse-checkout", "set", "near")
    repo.write({"link": None})
    repo.write({"same.py": b"a\r\nb\r\n", "m.py": b"x = 2\r\n", "model": model, "link": "m.py"})

    assert changes(repo.path) == {"m.py": b"x = 2\n"}


def test_links_are_read_and_never_followed(repo, tmp_path):
    repo.commit({"data/file": "ours\n"})
    shutil.rmtree(repo.path / "data")
    (tmp_path / "file").write_text("not ours\n")
    (repo.path / "data").symlink_to(tmp_path)
    (repo.path / "m.py").chmod(0o755)
    os.mkfifo(repo.path / "pipe")

    assert read_one_candidate(repo.path, None, None, None).patches[0].changes == {
        "data": File(bytes(tmp_path), "link"),
        "data/file": None,
        "m.py": File(b"x = 1\n", "executable"),
    }


def test_a_subfolder_is_a_project_of_its_own(repo):
    repo.commit({"lib/m.py": "x = 1\n"})
    repo.git("switch", "--create", "agent")
    repo.commit({"lib/m.py": "x = 2\n", "other.py": ""})

    assert changes(repo.path / "lib") == {"m.py": b"x = 2\n"}
    assert changes(repo.path / "lib", head="agent") == {"m.py": b"x = 2\n"}


def test_a_submodule_is_its_files_or_else_its_commit(repo, tmp_path):
    repo.git("clone", ".", tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    repo.commit()
    repo.write({"lib/m.py": "x = 2\n"})
    assert changes(repo.path) == {"lib/m.py": b"x = 2\n"}

    repo.git("submodule", "deinit", "--force", "lib")
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    (tmp_path / "bump.diff").write_text(repo.git("diff", "--cached"))

    moved = {"lib/.submodule-commit": b"Subproject commit " + b"1" * 40 + b"\n", "lib/m.py": None}
    assert changes(repo.path) == moved
    assert changes(repo.path, patch=tmp_path / "bump.diff") == moved


def test_the_operators_files_are_no_part_of_the_candidate(repo):
    repo.write({"m.py": "x = 2\n", "report.json": "{}", "store/runs/1.json": "{}"})

    found = changes(repo.path, own=[repo.path / "report.json", repo.path / "store"])

    assert list(found) == ["m.py"]


@pytest.mark.parametrize("place", ["plain", "repo/unpacked"])
def test_a_plain_directory_takes_a_patch_from_standard_input(tmp_path, monkeypatch, place):
    folder = tmp_path / place
    folder.mkdir()
    (folder / "m.py").write_text("x = 1\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(DIFF)))

    assert changes(folder, patch=Path("-")) == {"m.py": b"x = 2\n"}
    assert refusal(folder).slug == "not-a-repository"


def test_one_bad_file_costs_only_its_own_candidate(repo, batch, tmp_path):
    folder = tmp_path / "patches"
    folder.mkdir()
    files = {"a.diff": DIFF, "reply.md": DIFF, "b.patch": b"", "c.diff": b"No", "README.md": b"Hi"}
    for name, data in files.items():
        (folder / name).write_bytes(data)

    judged = batch(repo, patches=folder, only=["ownership"])

    assert [report.patch.name for report in judged.reports] == ["a.diff", "reply.md"]
    refused = {one.name: one.error for one in judged.refused}
    assert refused == {"b.patch": "empty-patch", "c.diff": "not-a-patch"}


def test_bad_input_gets_a_next_step(repo, tmp_path):
    assert refusal(repo.path).slug == "empty-patch"
    assert refusal(repo.path, base="mian").remedy == "Did you mean main?"
    assert refusal(repo.path, head="--all").slug == "unknown-revision"
    assert refusal(tmp_path / "missing").slug == "not-a-repository"
    assert refusal(repo.path, patch=tmp_path / "missing.diff").slug == "unreadable-file"
    repo.git("init", tmp_path / "new")
    assert "has no commits" in refusal(tmp_path / "new").cause
    repo.git("branch", "--move", "one")
    repo.git("branch", "two")
    assert refusal(repo.path).slug == "no-default-branch"


def test_a_shallow_clone_is_told_to_fetch_its_history(repo, tmp_path):
    repo.git("switch", "--create", "agent")
    repo.commit({"m.py": "x = 2\n"})
    repo.git("switch", "main")
    repo.git("clone", "--depth=1", "--no-single-branch", repo.path.as_uri(), tmp_path / "clone")

    error = refusal(tmp_path / "clone", head="origin/agent")

    assert error.slug == "no-merge-base"
    assert "--unshallow" in error.remedy


@pytest.mark.parametrize(
    "files", [{f"{n}.py": "" for n in range(4)}, {"big": "x" * 101}, {"d/" * 64 + "deep": ""}]
)
def test_the_limits_hold_for_a_working_tree_and_a_revision(repo, monkeypatch, files):
    monkeypatch.setattr(limits, "MAX_CHANGED_FILES", 3)
    monkeypatch.setattr(limits, "MAX_CHANGED_BYTES", 100)
    repo.git("switch", "--create", "agent")

    repo.write(files)
    assert refusal(repo.path).slug == "patch-too-large"
    repo.commit()
    assert refusal(repo.path, head="agent").slug == "patch-too-large"
