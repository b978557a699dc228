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


class Order(Model):
    """One candidate to be made."""

    name: str
    subject: str
    """What the generator goes by: a path, a commit, a line's number or a prompt."""
    agent: str | None = None
    task: str | None = None
    attempt: int = 1
    files: list[str] = []


@dataclass(frozen=True)
class Feedback:
    """A blocked try, for its author to repair."""

    patch: Patch
    log: str
    findings: str


@dataclass(frozen=True)
class Desk:
    """What a generator may use. The store is not on it."""

    base: Tree
    settings: Settings
    build: Callable[[], Build]
    sandbox: Callable[[str | None], tuple[Sandbox, Environment]]
    """The project's environment, on another image if one is named."""
    lfs_content: Changes
    """For the files that are pointers in the base."""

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
    """A failure is an outcome too, so that its log and its cost are kept."""

    outcome: Patch | PatchgateError
    log: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None


class Generator(Model):
    writes: ClassVar[bool] = False
    """It writes patches itself, which takes time, and it can repair them."""

    @abstractmethod
    def orders(self) -> list[Order]:
        """Quick, and called before anything starts. Raises UsageError for bad input."""

    @abstractmethod
    def draft(self, order: Order, desk: Desk, feedback: Feedback | None) -> Draft: ...
