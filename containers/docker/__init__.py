"""The Docker sandbox: a base image by digest, a dependency layer, and a container per guest."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Literal

from ...core.errors import CannotJudge
from ...core.settings import EnvironmentSettings, LimitSettings
from ...core.tree import Tree
from ..needs import read_needs, required_python
from ..pythons import fits, version_range
from ..resolution import Resolver, Workshop, add_tools
from ..sandbox import Environment, Guest
from . import engine, images
from .engine import Engine, remove_orphans
from .layers import Installer, describe, has_layer, layer_name
from .wire import start_guest


class DockerSandbox:
    name: Literal["docker", "local"] = "docker"

    def __init__(
        self,
        settings: EnvironmentSettings,
        extra: Sequence[str] = (),
        image: str | None = None,
    ) -> None:
        self._python = settings.python
        self._image = image or settings.image
        self._extra = [*settings.requirements, *extra]

    @cached_property
    def _engine(self) -> Engine:
        """Connected by the stage that first needs it, which can then be tried again."""
        return engine.connect()

    def base_image(self, requires: str = "", *, insist: bool = True) -> str:
        if self._image:
            return images.obtain(self._engine, self._image, insist=insist)
        default = images.default_image(self._python, requires)
        return images.pinned(self._engine, default, insist=insist)

    def runtime(self, tree: Tree) -> str:
        return self.base_image(required_python(tree))

    def prepare(self, environment: Environment) -> bool:
        if has_layer(self._engine, environment):
            return True
        with self._workshop(environment) as workshop:
            workshop.install(environment)
        return False

    def resolve(self, tree: Tree, *, base: Environment | None = None) -> Environment:
        needs = read_needs(tree)
        image = base.image if base and base.image else self.base_image(needs.python)
        python = describe(self._engine, image)["python"]
        wanted = version_range(self._python or "") or needs.python
        if base is None and not fits(python, wanted):
            raise CannotJudge(
                "no-python",
                f"The image has Python {python}, but the project needs {wanted}.",
                "Name another image with --image or environment.image.",
            )
        blank = Environment(sandbox="docker", key=image, python=python, image=image)
        return Resolver(blank, self._workshop).resolve(needs, self._extra, base)

    def sweep(self) -> None:
        remove_orphans(self._engine)

    def with_tools(self, environment: Environment, requirements: Sequence[str]) -> Environment:
        return add_tools(environment, requirements, self._workshop)

    def start(
        self, environment: Environment, limits: LimitSettings, network: str | None = None
    ) -> Guest:
        self.prepare(environment)
        layer = layer_name(environment)
        return start_guest(self._engine, layer, limits, network_mode=network or "none")[0]

    @contextmanager
    def _workshop(self, environment: Environment) -> Iterator[Workshop]:
        images.obtain(self._engine, str(environment.image))
        with closing(Installer(self._engine, environment)) as installer:
            yield Workshop(installer.uv, installer.build_layer)
