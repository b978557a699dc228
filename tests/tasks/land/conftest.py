import operator

import pytest
from fixtures.in_process import run_landing

from patchgate.core.store import open_store
from patchgate.tasks.land.request import plan_landing


class Person:
    """Approves the first `yeses` writes, and does `meanwhile[n]` before the answer numbered n."""

    def __init__(self, yeses=99, meanwhile=None):
        self.yeses, self.meanwhile, self.shown = yeses, meanwhile or {}, []

    def __call__(self, write, seconds):
        self.shown.append(write)
        self.meanwhile.get(len(self.shown), lambda: None)()
        return write.digest if len(self.shown) <= self.yeses else None

    @property
    def headings(self):
        return [write.heading.rpartition(": ")[2] for write in self.shown]


class Lander:
    def __init__(self, repo, check, store):
        self._repo, self._check, self._store = repo, check, store
        self.options = {}

    def judge(self, files=None, gate="ownership"):
        """Pushes main, and judges the working tree with these files in it."""
        self._repo.git("push", "--quiet", "origin", "main")
        self._repo.write(files or {})
        if files is None:
            self._repo.edit("ship.py", "total >= 50", "50 <= total")
        self.report = self._check(self._repo, gate)
        self.run = self.report.run

    def __call__(self, yeses=99, meanwhile=None, ask=None, run_stage=operator.call, **options):
        self.person = ask or Person(yeses, meanwhile)
        landing = plan_landing(open_store(self._store), self.run, **self.options | options)
        return run_landing(landing, self.person, run_stage)

    def branches(self):
        """The forge's, other than main."""
        lines = self._repo.git("ls-remote", "--heads", "origin").splitlines()
        tips = {ref.removeprefix("refs/heads/"): sha for sha, ref in map(str.split, lines)}
        return {name: sha for name, sha in tips.items() if name != "main"}

    def state(self, forge):
        """How many branches, new commits and pull requests there are."""
        self._repo.git("fetch", "--quiet", "origin")
        tips = self.branches().values()
        commits = self._repo.git("rev-list", *tips, "^origin/main", "--").split()
        return len(tips), len(commits), len(forge.pulls())

    def assert_branch_is_the_working_tree(self):
        self._repo.git("fetch", "--quiet", "origin")
        self._repo.git("add", "--all")
        [tip] = self.branches().values()
        assert self._repo.git("rev-parse", f"{tip}^{{tree}}") == self._repo.git("write-tree")

    def push_other_commit(self, branch):
        tree = self._repo.git("rev-parse", "main^{tree}").strip()
        other = self._repo.git("commit-tree", tree, "-p", "main", "-m", "Other").strip()
        self._repo.git("push", "--quiet", "--force", "origin", f"{other}:refs/heads/{branch}")


@pytest.fixture
def lander(shipping, check, session_store):
    return Lander(shipping, check, session_store)
