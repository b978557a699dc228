import pytest

from patchgate.tasks.context import side

SYSTEM = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
PROJECT = '[project]\nname = "shop"\nversion = "1.0"\n'
SHOP = {"pyproject.toml": SYSTEM + PROJECT, "shop/__init__.py": "", "shop/fees.py": "FEE = 495\n"}
FAILING_SETUP = "import setuptools\nraise SystemExit('error: no compiler')\n"


@pytest.fixture
def build(repo, check):
    def build(base, changes, **options):
        repo.commit(base)
        repo.write(changes)
        return check(repo, only="build", **options).gate("build")

    return build


def kinds(gate):
    return [finding.kind for finding in gate.findings]


def test_syntax_error_in_a_module_that_nothing_imports_blocks(build):
    gate = build({"a.py": "", "b.py": ""}, {"a.py": "x = 1\nreturn x\n", "b.py": b"\0"})

    assert gate.status == "block"
    assert [finding.path for finding in gate.findings] == ["a.py", "b.py"]
    assert gate.findings[0].line == 2


def test_encodings_warnings_and_deletions_pass(build):
    changes = {"a.py": b"# coding: latin-1\nx = '\xe9\\d'\n", "b.py": b"\xef\xbb\xbfy = 1\r\n"}

    assert build({"a.py": "", "gone.py": "("}, {**changes, "gone.py": None}).status == "pass"


def test_file_that_never_compiled_is_inconclusive(build):
    gate = build({"old.py": "print 'a'\n"}, {"old.py": "print 'b'\n"})

    assert gate.status == "inconclusive"
    assert "old.py" in gate.reason


def test_patch_that_does_not_apply_blocks(repo, check, tmp_path):
    repo.commit({"a.py": "x = 1\n"})
    (tmp_path / "p.diff").write_text("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-y = 2\n+y = 3\n")

    assert kinds(check(repo, only="build", patch=tmp_path / "p.diff").gate("build")) == [
        "does-not-apply"
    ]


def test_broken_packaging_blocks(build):
    gate = build(SHOP, {"setup.py": FAILING_SETUP})

    assert kinds(gate) == ["does-not-build"]
    assert "no compiler" in gate.findings[0].message


@pytest.mark.parametrize("text", [SYSTEM + PROJECT + "oops", PROJECT + "oops", None])
def test_unreadable_or_deleted_pyproject_blocks(build, text):
    gate = build(SHOP, {"pyproject.toml": text})

    assert kinds(gate) == ["does-not-build"]


def test_packaging_broken_on_the_base_too_is_inconclusive(build):
    gate = build({**SHOP, "setup.py": FAILING_SETUP}, {"shop/fees.py": "FEE = 0\n"})

    assert gate.status == "inconclusive"
    assert "no compiler" in gate.reason


def test_folder_that_was_never_meant_to_install_passes_and_says_so(repo, check):
    repo.commit({"pyproject.toml": PROJECT, "shop/__init__.py": "", "ledger/__init__.py": ""})
    repo.write({"shop/__init__.py": "FEE = 0\n"})

    report = check(repo, only="build")

    assert report.verdict == "pass"
    assert "not installed" in report.model_dump_json()


@pytest.mark.parametrize(("text", "status"), [("sound again", "pass"), ("broken", "block")])
def test_build_command_decides(build, text, status):
    settings = '[build]\ncommand = ["grep", "sound", "main.c"]\n'
    base = {".patchgate/config.toml": settings, "main.c": "sound"}

    assert build(base, {"main.c": text}).status == status


def test_build_that_never_ends_blocks(build, monkeypatch):
    monkeypatch.setattr(side, "MIN_BUILD_SECONDS", 1)
    monkeypatch.setattr(side, "SLOWER_BUILD_FACTOR", 0)

    gate = build(SHOP, {"setup.py": "import time\ntime.sleep(600)\n"})

    assert "ran out of time" in gate.findings[0].message


def test_dependency_that_cannot_exist_blocks(build):
    gate = build(SHOP, {"pyproject.toml": SYSTEM + PROJECT + 'dependencies = ["six<1,>2"]\n'})

    assert kinds(gate) == ["dependencies-do-not-resolve"]


def test_a_tests_data_need_not_compile_but_a_test_must(repo, check):
    tests = {f"lint/test/test_{name}.py": "def test_it(): pass" for name in "ab"}
    repo.commit({"lint/__init__.py": "", "lint/test/samples/old.py": "print 1", **tests})
    repo.write({"lint/test/samples/old.py": "print 2", "lint/test/samples/new.py": "def"})
    assert check(repo, "build").verdict == "pass"

    repo.write({"lint/test/test_a.py": "def"})

    assert [finding.path for finding in check(repo, "build").blockers] == ["lint/test/test_a.py"]
