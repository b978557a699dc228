"""A revision or a working tree is judged as it would merge into the tip of the base."""

import pytest

from patchgate.tasks.generate.candidates import read_one_candidate

LINES = "".join(f"x{number} = {number}\n" for number in range(9))


def diverge(repo, common, on_main, on_agent):
    """Leaves `agent` checked out, and returns the tip of `main`."""
    repo.commit(common)
    repo.git("branch", "agent")
    tip = repo.commit(on_main)
    repo.git("switch", "agent")
    repo.commit(on_agent)
    return tip


def merge(path, head=None):
    (patch,) = read_one_candidate(path, "main", head, None).patches
    conflicts = [defect.path for defect in patch.defects if defect.kind == "conflict"]
    return conflicts or {path: file and file.data.decode() for path, file in patch.changes.items()}


def test_a_branch_whose_clean_merge_cannot_be_imported_is_blocked(repo, check):
    test = "from fees import {0}\n\ndef test_it():\n    assert {0}() == 1\n"
    tip = diverge(
        repo,
        {"fees.py": "def old():\n    return 1\n", "test_a.py": test.format("old")},
        {"fees.py": "def new():\n    return 1\n", "test_a.py": test.format("new")},
        {"test_b.py": test.format("old")},
    )

    report = check(repo, "suite", head="agent")

    assert report.verdict == "block"
    assert report.base.commit == tip
    assert report.patch.commit == repo.git("rev-parse", "agent").strip()
    assert report.patch.files == ["test_b.py"]


def test_a_conflict_is_inconclusive_and_says_to_rebase(repo, check):
    diverge(repo, {"m.py": "x = 1\n"}, {"m.py": "x = 2\n"}, {"m.py": "x = 3\n"})

    report = check(repo, head="agent")

    assert report.verdict == "inconclusive"
    (gap,) = report.gate("build").gaps
    assert gap.cause == "m.py conflicts with main."
    assert gap.remedy.startswith("Rebase")


@pytest.mark.parametrize("prefix", ["", "lib/"])
def test_uncommitted_edits_follow_a_file_that_the_base_renamed(repo, prefix):
    old, new, gone = (f"{prefix}{name}.py" for name in ("old", "new", "gone"))
    on_main = LINES.replace("= 0", "= 'main'")
    diverge(repo, {old: LINES, gone: "y = 1\n"}, {old: None, new: on_main}, {})
    repo.write({old: LINES.replace("= 8", "= 80"), gone: None, f"{prefix}naïve.py": "z\n"})

    assert merge(repo.path / prefix) == {
        "new.py": on_main.replace("= 8", "= 80"),
        "gone.py": None,
        "naïve.py": "z\n",
    }


def test_a_working_tree_can_cause_a_conflict_and_resolve_one(repo):
    diverge(repo, {"m.py": "x = 1\n"}, {"m.py": "x = 2\n"}, {"a.py": ""})
    repo.write({"m.py": "x = 3\n"})
    assert merge(repo.path) == ["m.py"]

    repo.commit()
    repo.git("merge", "--no-commit", "--strategy=ours", "main")
    repo.write({"m.py": "x = 5\n"})
    assert merge(repo.path) == {"a.py": "", "m.py": "x = 5\n"}


def test_merging_uses_gits_own_drivers_only_and_writes_nothing(repo, tmp_path, monkeypatch):
    attributes = "*.py merge=spy filter=spy\nNEWS merge=union\n"
    diverge(
        repo,
        {".gitattributes": attributes, "m.py": LINES, "NEWS": "one\n"},
        {"m.py": LINES.replace("= 0", "= 10"), "NEWS": "one\nmain\n"},
        {"m.py": LINES.replace("= 8", "= 80"), "NEWS": "one\nagent\n"},
    )
    spy = f"touch {tmp_path}/ran"
    spying = f'[merge "spy"]\ndriver = {spy}\n[merge]\nrenormalize = true\n'
    spying += f'[filter "spy"]\nclean = {spy}\nsmudge = {spy}\nrequired = true\n'
    (tmp_path / "config").write_text(spying)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    repo.git("config", "include.path", tmp_path / "config")

    def contents():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    before = contents()
    both = LINES.replace("= 0", "= 10").replace("= 8", "= 80")
    expected = {"NEWS": "one\nmain\nagent\n", "m.py": both}
    assert merge(repo.path, "agent") == merge(repo.path) == expected
    assert contents() == before
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("option", ["--filter=blob:none", "--depth=2"])
def test_a_partial_or_shallow_clone_can_be_merged(repo, tmp_path, option):
    repo.commit()
    on_main = LINES.replace("= 0", "= 10")
    diverge(repo, {"m.py": LINES}, {"m.py": on_main}, {"m.py": LINES.replace("= 8", "= 80")})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "clone"
    repo.git("clone", option, "--no-single-branch", "--branch=main", repo.path.as_uri(), clone)

    assert merge(clone, "origin/agent") == {"m.py": on_main.replace("= 8", "= 80")}


def test_an_edit_in_a_submodule_conflicts_only_if_the_base_moved_it(repo, new_repo, tmp_path):
    library = new_repo(tmp_path / "library")
    first = library.commit({"v.py": "v = 1\n"})
    second = library.commit({"v.py": "v = 2\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    repo.git("-C", "lib", "checkout", first)
    diverge(repo, {}, {"later.py": ""}, {})
    repo.write({"lib/v.py": "v = 3\n"})
    assert merge(repo.path) == {"lib/v.py": "v = 3\n"}

    repo.git("switch", "main")
    repo.git("update-index", "--cacheinfo", f"160000,{second},lib")
    repo.git("commit", "--message", "Move the library")
    repo.git("switch", "agent")
    assert merge(repo.path) == ["lib"]
