"""Sides for a base whose environment could not be made: they have trees, but run nothing."""

from typing import Any, NoReturn

from patchgate.core.errors import CannotJudge
from patchgate.core.models.evidence import Gap
from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.core.settings.schema import Settings


class UnavailableSide:
    def __init__(self, tree: Tree, settings: Settings, why: Gap) -> None:
        self.tree = tree
        self.layout = Layout(tree, settings.environment.import_roots)
        self.tag: str | None = None
        self._why = why

    @property
    def environment(self) -> NoReturn:
        self._refuse()

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise CannotJudge("no-environment", self._why.cause, self._why.remedy)

    build = read = call = _refuse


class UnavailableSides:
    def __init__(self, base: Tree, patch: Patch, settings: Settings, why: Gap) -> None:
        self.base = UnavailableSide(base, settings, why)
        self.candidate = UnavailableSide(base.with_changes(patch.changes), settings, why)
        self.spare = None

    def warm(self) -> None:
        pass

    def close(self) -> None:
        pass
