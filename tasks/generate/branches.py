"""Branches whose names match a glob, each as it would merge into the base."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from patchgate.core.errors import UsageError
from patchgate.core.project.ci.outside import read_surroundings
from patchgate.core.repository import Repository
from patchgate.tasks.generate.candidates import patch_from_merge
from patchgate.tasks.generate.interface import (
    CandidateOrder,
    Draft,
    Generator,
    GeneratorContext,
    RepairRequest,
)


class Branches(Generator):
    source: Literal["branch"] = "branch"
    repository: str
    base_name: str
    base_commit: str | None
    glob: str

    def orders(self) -> list[CandidateOrder]:
        repository = Repository.open(Path(self.repository))
        branches = repository.branches()
        # A fresh clone has the agents' branches only as origin/NAME.
        matching = {
            name: commit
            for name, commit in branches.items()
            if fnmatchcase(name, self.glob) or fnmatchcase(name.removeprefix("origin/"), self.glob)
            if name == (local := name.removeprefix("origin/")) or branches.get(local) != commit
        }
        if not matching:
            raise UsageError(
                "no-patches",
                f"No branch of {self.repository} matches {self.glob!r}.",
                "Fetch the branches first, and quote the glob so that the shell leaves it alone.",
            )
        return [
            CandidateOrder(name=name, subject=commit)
            for name, commit in sorted(matching.items())
            if not repository.is_merged(commit, str(self.base_commit))
        ]

    def draft(
        self, order: CandidateOrder, context: GeneratorContext, feedback: RepairRequest | None
    ) -> Draft:
        repository = Repository.open(Path(self.repository))
        tip = replace(repository.base(self.base_commit), name=self.base_name)
        merged = repository.merge_revision(tip, order.subject)
        patch = patch_from_merge(order.name, merged, tip, order.subject)
        patch = replace(patch, surroundings=read_surroundings(repository, tip, order.subject))
        if patch.is_empty:
            raise UsageError(
                "empty-patch",
                f"Merging {order.name} would change nothing in {self.repository}.",
                "Delete the branch, or narrow the glob.",
            )
        return Draft(patch)
