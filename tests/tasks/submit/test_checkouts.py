"""A sandbox holds what a real checkout would: Git LFS content, submodules and converted files."""

import shutil

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.models.evidence import Gap
from patchgate.core.store import open_store
from patchgate.tasks.context.opening import CandidateRef, open_context
from patchgate.tasks.generate.candidates import read_one_candidate
from patchgate.tasks.land.proposal import make_proposal
from patchgate.tasks.submit.job import Options, export_patch
from patchgate.tasks.submit.submission import submit

RATES = "zone,kilos\nnorth,3\n"
READER = """
    import csv

    def weights(rows):
        return [int(row["kilos"]) for row in rows]

    def load():
        with open("rates.csv") as file:
            return list(csv.DictReader(file))
"""
TESTS = """
    from freight import load, weights

    def test_no_rows():
        assert weights([]) == []

    def test_real_rows():
        assert weights(load()) == [3]
"""
ALLOW_LOCAL_CLONES = ("-c", "protocol.file.allow=always")


@pytest.fixture
def lfs(repo):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.csv")
    repo.commit({"rates.csv": RATES, "freight.py": READER, "test_freight.py": TESTS})
    return repo


def lose_content(repo, name):
    """As in a clone that never fetched it."""
    pointer = repo.git("show", f"HEAD:{name}")
    digest = pointer.split("sha256:")[1][:64]
    next((repo.path / ".git/lfs/objects").rglob(digest)).unlink()
    repo.write({name: pointer})


@pytest.fixture
def sides(tmp_path):
    """The files that the two sandboxes would be sent."""

    def sides(path, head=None, patch=None):
        inputs = read_one_candidate(path, None, head, patch)
        job = submit(open_store(str(tmp_path / "store")), inputs, Options(), ())
        no_sandbox = Gap(cause="", remedy="")
        ref = CandidateRef(job=job, frozen=no_sandbox, run=job.run_of(job.load().given[0]))
        with open_context(ref, []) as context:
            trees = (context.base.tree, context.candidate.tree)
        return [{path: file.data for path, file in tree.items()} for tree in trees]

    return sides


@pytest.mark.service
def test_a_patch_that_breaks_a_test_of_lfs_data_is_blocked(lfs, check):
    lfs.commit({"unread.csv": "large\n"})
    lose_content(lfs, "unread.csv")
    lfs.edit("freight.py", '"kilos"', '"kilo"')

    report = check(lfs, "suite")

    assert [finding.test_id for finding in report.blockers] == ["test_freight.py::test_real_rows"]
    assert "Git LFS content of 1 file, such as unread.csv" in report.gate("build").not_judged[0]


@pytest.mark.service
def test_lfs_content_that_a_test_reads_and_nobody_fetched_is_inconclusive(lfs, check):
    lose_content(lfs, "rates.csv")
    lfs.edit("freight.py", '"kilos"', '"kilo"')

    report = check(lfs, "suite")

    assert report.verdict == "inconclusive"
    (gap,) = report.gate("suite").gaps
    assert gap.cause == "rates.csv is needed, but its Git LFS content is not in the sandbox."
    assert "git lfs fetch" in gap.remedy


@pytest.mark.service
def test_each_side_gets_its_own_verified_lfs_content(lfs, sides, tmp_path):
    pointer = lfs.git("show", "HEAD:rates.csv")
    lfs.commit({"pointer.txt": pointer})
    lfs.git("switch", "--create", "agent")
    lfs.commit({"rates.csv": "zone,kilos\nsouth,4\n"})
    (tmp_path / "a.diff").write_text(lfs.git("diff", "main"))
    lfs.git("switch", "main")

    for given in ({"head": "agent"}, {"patch": tmp_path / "a.diff"}):
        base, candidate = sides(lfs.path, **given)
        assert (base["rates.csv"], candidate["rates.csv"][-8:]) == (RATES.encode(), b"south,4\n")
        assert base["pointer.txt"] == pointer.encode()

    for stored in (lfs.path / ".git/lfs/objects").glob("*/*/*"):
        stored.write_bytes(b"x" * stored.stat().st_size)
    base, candidate = sides(lfs.path, head="agent")
    assert base["rates.csv"] == RATES.encode()  # From the checkout.
    assert candidate["rates.csv"].startswith(b"patchgate does not have the Git LFS content")


@pytest.mark.service
def test_lfs_content_beyond_the_sandboxs_room_is_left_out_largest_first(lfs, sides):
    settings = "[limits]\ndisk-mb = 16\n"
    lfs.commit({".patchgate/config.toml": settings, "huge.csv": b"x" * (2 << 20)})
    lfs.write({"new.py": ""})

    base, _ = sides(lfs.path)

    assert base["rates.csv"] == RATES.encode()
    assert base["huge.csv"].startswith(b"patchgate does not have")


@pytest.mark.service
def test_an_lfs_file_is_exported_as_its_pointer_and_never_landed(lfs, check, session_store):
    lfs.git("switch", "--create", "agent")
    lfs.commit({"rates.csv": "zone,kilos\n"})
    store, report = open_store(session_store), check(lfs, "ownership", head="agent")

    assert b"+size 11\n" in export_patch(store, report)
    with pytest.raises(UsageError, match="kept in Git LFS"):
        make_proposal(store, report.run, None)


def test_attributes_convert_files_as_they_do_in_a_clone(repo, sides, tmp_path):
    rules = "*.bat eol=crlf\n*.id ident\n*.rc working-tree-encoding=UTF-16LE\n*.x export-ignore\n"
    files = {"a.bat": "1\n2\n", "a.id": "$Id$\n", "a.rc": "é\n".encode("utf-16-le"), "a.x": "x\n"}
    repo.commit({".gitattributes": rules, **{f"lib/{name}": data for name, data in files.items()}})
    repo.git("switch", "--create", "agent")
    edits = {"lib/.gitattributes": "a.x eol=crlf\n", "lib/a.rc": "ü\n".encode("utf-16-le")}
    repo.commit(edits | {"lib/b.bat": "3\n"})

    def clone(branch):
        repo.git("clone", "--branch", branch, ".", tmp_path / branch)
        return {file.name: file.read_bytes() for file in (tmp_path / branch / "lib").iterdir()}

    expected = [clone("main"), clone("agent")]
    assert sides(repo.path / "lib", head="agent") == expected

    assert sides(repo.path / "lib")[1]["a.rc"] == expected[1]["a.rc"]

    # In a working tree, they are no edits.
    project = tmp_path / "main/lib"
    (project / "a.id").touch()
    (project / "a.rc").write_bytes("ö\n".encode("utf-16-le"))
    (patch,) = read_one_candidate(project, "main", None, None).patches
    assert {path: file.data for path, file in patch.changes.items()} == {"a.rc": "ö\n".encode()}


@pytest.fixture
def with_submodules(repo, new_repo, tmp_path):
    """`vendor` holds `inner`. The branch `agent` moves both."""
    inner, vendor = new_repo(tmp_path / "inner"), new_repo(tmp_path / "vendor")
    inner.commit({"v.txt": "1\n"})
    vendor.git(*ALLOW_LOCAL_CLONES, "submodule", "add", inner.path, "inner")
    vendor.commit()
    repo.git(*ALLOW_LOCAL_CLONES, "submodule", "add", vendor.path, "vendor")
    repo.commit({".gitattributes": "*.txt eol=crlf\n", "m.py": "x = 1\n"})
    inner.commit({"v.txt": "2\n"})
    vendor.git(*ALLOW_LOCAL_CLONES, "submodule", "update", "--remote")
    vendor.commit()
    repo.git("switch", "--create", "agent")
    repo.git(*ALLOW_LOCAL_CLONES, "submodule", "update", "--remote", "--init", "--recursive")
    repo.commit()
    return repo


def test_nested_submodules_are_read_at_each_sides_commit_even_if_not_checked_out(
    with_submodules, sides, check, session_store
):
    with_submodules.git("submodule", "deinit", "--all", "--force")

    base, candidate = sides(with_submodules.path, head="agent")

    assert (base["vendor/inner/v.txt"], candidate["vendor/inner/v.txt"]) == (b"1\n", b"2\n")
    report = check(with_submodules, "ownership", head="agent")
    with pytest.raises(UsageError, match="moves a submodule"):
        make_proposal(open_store(session_store), report.run, None)


def test_an_absent_submodule_is_inconclusive_unless_nothing_could_need_it(repo, check):
    repo.commit({"m.py": "x = 1\n", "README.md": "See vendor.\n", "docs/conf.py": "'_theme'\n"})
    for folder in ("vendor/rates", "docs/_theme"):
        (repo.path / folder).mkdir(parents=True)
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{folder}")
    repo.commit()
    repo.write({"m.py": "x = 2\n"})
    unneeded = check(repo, "build")
    assert unneeded.verdict == "pass"
    assert len(unneeded.gate("build").not_judged) == 2

    repo.write({"m.py": "PLUGINS = 'vendor/*'\n"})
    (gap,) = check(repo, "build").gate("build").gaps
    assert gap.cause == "The submodule vendor/rates is not at hand, and m.py may need it."
    assert "git submodule update --init" in gap.remedy
