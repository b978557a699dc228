"""Tests can ask git about their own project, and a read of missing content is noticed."""

from contextlib import closing

import pytest

from patchgate.containers.environment.needs.git_usage import runs_git
from patchgate.containers.projects import send_tree
from patchgate.containers.protocol.agent import RunAgent
from patchgate.containers.protocol.workspace import (
    FindReadPlaceholder,
    PrepareWorkspace,
    RewriteTree,
)
from patchgate.core.settings.schema import LimitSettings

QUESTIONS = (
    "git describe --dirty; git ls-files; git remote; git status --short; git log --format=%s"
)


def test_the_tree_is_a_clean_repository_for_every_run(sandbox, environment, tree_of):
    files = {".gitignore": "*.log\n", "kept.log": "", "m.py": "x = 1\n", "big.bin": "missing"}

    with closing(sandbox.start(environment, LimitSettings())) as guest:

        def shell(script):
            request = RunAgent(words=["sh", "-c", script], task="", variables={}, seconds=60)
            return guest.call(request)["output"]

        send_tree(guest, tree_of(files))
        guest.call(PrepareWorkspace(import_roots=["."], tag="v1.2", placeholders=["big.bin"]))
        first = shell(QUESTIONS)
        commit = "git commit -q --allow-empty -m Gone; git log -1 --format=%an"
        assert shell(f"git rm -q m.py; {commit}") == "patchgate\n"
        assert shell(f"git config --global user.name Tester; {commit}") == "Tester\n"
        guest.call(RewriteTree())

        answers = ["v1.2", ".gitignore", "big.bin", "kept.log", "m.py", "Check out the project"]
        assert first.splitlines() == shell(QUESTIONS).splitlines() == answers
        assert guest.call(FindReadPlaceholder()) is None
        shell("cat big.bin")
        guest.call(RewriteTree())
        assert guest.call(FindReadPlaceholder()) == "big.bin"


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("notes.py", 'subprocess.run(["git", "log"])', True),
        ("tests/test_a.py", "check_output('git ls-files', shell=True)", True),
        ("notes.py", "from git import Repo", True),
        ("notes.py", "import github  # Kept in git, at .git", False),
        ("docs/conf.py", 'subprocess.run(["git", "log"])', False),
    ],
)
def test_a_project_that_runs_git_is_recognised(tree_of, path, source, expected):
    assert runs_git(tree_of({path: source})) is expected
