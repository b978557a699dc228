"""What every generator is given, and gives back."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from patchgate.containers.projects import Build
from patchgate.containers.sandbox import Environment, Sandbox
from patchgate.core.errors import PatchgateError
from patchgate.core.models.base import Model
from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.project.oracles import OWN_FOLDER
from patchgate.core.settings.schema import Settings


class CandidateOrder(Model):
    """A request for one candidate."""

    name: str
    subject: str
    """What the generator makes it from: a path, a commit, a line's number or a prompt."""
    agent: str | None = None
    task: str | None = None
    attempt: int = 1
    files: list[str] = []
    allow_declared: bool | None = None
    """False for a task, such as a refactor, that must not change behaviour even with a test."""


@dataclass(frozen=True)
class RepairRequest:
    """A blocked attempt, which its author is asked to repair."""

    patch: Patch
    log: str
    findings: str


@dataclass(frozen=True)
class GeneratorContext:
    """What a generator may use. It gets no access to the store."""

    base: Tree
    settings: Settings
    build: Callable[[], Build]
    sandbox: Callable[[str | None], tuple[Sandbox, Environment]]
    """The project's environment, on another image if one is named."""
    lfs_content: Changes
    """The content of the files that are Git LFS pointers in the base."""

    @property
    def visible(self) -> Tree:
        """The base without the rules that will judge the patch."""
        files, command = self.settings.files, self.settings.command
        rules = {*files.oracles, *files.decisions}
        hidden = (
            path
            for path in self.base
            if path.startswith(f"{OWN_FOLDER}/") or path in rules or command.in_corpus(path)
        )
        return self.base.with_changes({**self.lfs_content, **dict.fromkeys(hidden)})


@dataclass(frozen=True)
class Draft:
    """A generator's patch, or its failure, with the log and the cost of either."""

    outcome: Patch | PatchgateError
    log: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None


class Generator(Model):
    """A source of candidates: a folder, branches, predictions, an agent or a model."""

    writes: ClassVar[bool] = False
    """Whether it writes patches itself, which takes time, and so can also repair them."""

    @abstractmethod
    def orders(self) -> list[CandidateOrder]:
        """List the candidates to make, before anything starts. Raises UsageError on bad input."""

    @abstractmethod
    def draft(
        self, order: CandidateOrder, context: GeneratorContext, feedback: RepairRequest | None
    ) -> Draft: ...
