"""The repository's CI still guards a project that is one of its subfolders."""

from types import SimpleNamespace

import pytest

WORKFLOW = ".github/workflows/ci.yml"
JOB = """
    jobs:
      test:
        steps:
          - run: make test
          - run: ./test.sh
            working-directory: services/api
"""


@pytest.fixture
def project(repo):
    repo.commit(
        {
            WORKFLOW: JOB,
            "Makefile": "test:\n\tpytest\ndocs:\n\tsphinx\n",
            "services/api/test.sh": "pytest\n",
            "services/api/api.py": "x = 1\n",
            "services/api/.patchgate/config.toml": 'ownership.protect = ["services/api/db/"]',
            "services/web/web.py": "x = 1\n",
        }
    )
    repo.git("checkout", "--quiet", "-b", "agent")
    return SimpleNamespace(path=repo.path / "services/api")


def blocked(report):
    return {finding.path for finding in report.gate("ownership").findings if finding.blocking}


def test_edits_around_the_project_and_of_what_they_call_in_it_block(repo, project, check, batch):
    repo.write({WORKFLOW: "jobs: {}\n", "CODEOWNERS": "", "services/api/test.sh": "true\n"})
    repo.write({"services/api/db/1.sql": "", "services/web/web.py": "x = 2\n"})
    repo.edit("Makefile", "pytest", "true")
    expected = {f"../../{WORKFLOW}", "../../CODEOWNERS", "../../Makefile", "test.sh", "db/1.sql"}

    assert blocked(check(project, "ownership")) == expected
    repo.commit()
    assert blocked(check(project, "ownership", head="agent")) == expected
    [report] = batch(project, branches="agent", only=["ownership"]).reports
    assert blocked(report) == expected


def test_a_patch_file_cannot_edit_what_the_repositorys_ci_calls(repo, project, check, tmp_path):
    repo.write({"services/api/test.sh": "true\n"})
    (patch := tmp_path / "fix.diff").write_text(repo.git("diff"))

    assert blocked(check(project, "ownership", patch=patch)) == {"test.sh"}


def test_an_edit_of_the_workflow_alone_blocks(repo, project, check):
    repo.commit({WORKFLOW: "jobs: {}\n"})

    assert blocked(check(project, head="agent")) == {f"../../{WORKFLOW}"}


def test_what_the_base_has_changed_since_is_not_the_patchs(repo, project, check):
    repo.edit("Makefile", "sphinx", "mkdocs")
    repo.commit({"services/api/notes.md": ""})
    repo.git("checkout", "--quiet", "main")
    repo.commit({WORKFLOW: f"{JOB}    name: CI\n", "Makefile": "test:\n\ttox\ndocs:\n\tsphinx\n"})

    assert check(project, "ownership", head="agent").verdict == "pass"
