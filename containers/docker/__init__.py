"""The Docker sandbox: a base image by digest, a dependency layer, and a container per guest."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Literal

from patchgate.containers.docker import engine, guards, images
from patchgate.containers.docker.dockerfile import build_image, context_of, image_name
from patchgate.containers.docker.engine import Engine, remove_orphans
from patchgate.containers.docker.layers import Installer, describe, has_layer, layer_name
from patchgate.containers.docker.wire import Created, start_guest
from patchgate.containers.environment.needs import preferred_python, read_needs, required_python
from patchgate.containers.environment.needs.git_usage import runs_git
from patchgate.containers.environment.pythons import fits, version_range
from patchgate.containers.environment.resolution import Resolver, Workshop, add_tools
from patchgate.containers.sandbox import Environment, Guest, StoredContext
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import EnvironmentSettings, LimitSettings

log = logging.getLogger(__name__)


class DockerSandbox:
    name: Literal["docker", "local"] = "docker"

    def __init__(
        self,
        settings: EnvironmentSettings,
        extra: Sequence[str] = (),
        image: str | None = None,
        context: StoredContext | None = None,
    ) -> None:
        """Without a `context`, a Dockerfile is read from the base that is given later."""
        self._settings = settings
        self._python = settings.python
        self._dockerfile = None if image else settings.dockerfile
        self._context = context
        self._image = image or settings.image
        self._extra = [*settings.requirements, *extra]

    @cached_property
    def _engine(self) -> Engine:
        """Connected by the stage that first needs it, which can then be tried again."""
        return engine.connect()

    @cached_property
    def isolation_missing(self) -> list[str]:
        return guards.find_missing_guards(self._engine)

    def require_usable(self) -> None:
        """A Dockerfile that fails to build is no reason to fall back to less isolation."""
        _ = self._engine if self._dockerfile else self.base_image(insist=False)

    def base_image(self, requires: str = "", *, with_git: bool = False, insist: bool = True) -> str:
        if self._image:
            return images.obtain(self._engine, self._image, insist=insist)
        default = images.default_image(self._python, requires, with_git)
        return images.pinned(self._engine, default, insist=insist)

    def describe_engine(self) -> str:
        with engine.reporting("Docker did not answer"):
            return f"Docker {self._engine.version()['Version']}"

    def describe_image(self, base: Tree) -> str:
        """Raises if it could not be had. Nothing is pulled or built."""
        if self._dockerfile:
            name = image_name(context_of(base, self._dockerfile), self._dockerfile)
            state = "is built" if images.reference_of(self._engine, name) else "will be built"
            return f"{self._dockerfile} {state}"
        default = images.default_image(self._python, preferred_python(base), runs_git(base))
        name = self._image or default
        if not (reference := images.reference_of(self._engine, name)):
            images.require_pullable(self._engine, name)
            return f"{name} can be pulled"
        return f"{name}, with Python {self._fitting_python(reference, base)}"

    def runtime(self, tree: Tree) -> str:
        identity = self._image_for(tree)[1]
        if not self.isolation_missing:
            return identity
        log.warning("This Docker engine lacks %s.", "; ".join(self.isolation_missing))
        # A stored environment also says what isolation it lacks.
        return f"{identity} {digest_of(self.isolation_missing)[:8]}"

    def prepare(self, environment: Environment) -> bool:
        if has_layer(self._engine, environment):
            return True
        with self._workshop(environment) as workshop:
            workshop.install(environment)
        return False

    def resolve(self, tree: Tree, *, base: Environment | None = None) -> Environment:
        needs = read_needs(tree, self._settings)
        if base is None:
            image, identity = self._image_for(tree)
        else:
            image, identity = base.image, self._obtain(base) if base.context else str(base.image)
        python = self._fitting_python(identity, None if base else tree)
        context = base.context if base else self._context if self._dockerfile else None
        blank = Environment(
            sandbox="docker",
            key=identity,
            python=python,
            image=image,
            context=context,
            isolation_missing=base.isolation_missing if base else self.isolation_missing,
        )
        return Resolver(blank, self._workshop).resolve(needs, self._extra, base)

    def sweep(self) -> None:
        remove_orphans(self._engine)

    def with_tools(self, environment: Environment, requirements: Sequence[str]) -> Environment:
        return add_tools(environment, requirements, self._workshop)

    def start(
        self, environment: Environment, limits: LimitSettings, network: str | None = None
    ) -> Guest:
        self.prepare(environment)
        missing = self.isolation_missing

        def require_guards(created: Created) -> None:
            guards.require_guards(environment.isolation_missing, missing, created.warnings)

        guest, _ = start_guest(
            self._engine,
            layer_name(environment),
            limits,
            require_guards,
            watches_memory=guards.MEMORY.name in missing,
            network_mode=network or "none",
        )
        return guest

    def _fitting_python(self, image: str, base: Tree | None) -> str:
        """A candidate gets its base's interpreter, whatever it asks for."""
        python = describe(self._engine, image)["python"]
        if base is None:
            return python
        if not fits(python, wanted := version_range(self._python or "") or required_python(base)):
            raise CannotJudge(
                "no-python",
                f"The image has Python {python}, but the project needs {wanted}.",
                "Name another image with --image or environment.image.",
            )
        return python

    def _image_for(self, base: Tree) -> tuple[str, str]:
        """The name by which any worker can get it, and the digest or id that it has here."""
        if not self._dockerfile:
            with_git = not self._image and runs_git(base)
            reference = self.base_image(preferred_python(base), with_git=with_git)
            return reference, reference
        files = self._context.load() if self._context else context_of(base, self._dockerfile)
        name = image_name(files, self._dockerfile)
        return name, build_image(self._engine, files, self._dockerfile)

    def _obtain(self, environment: Environment) -> str:
        if environment.context and self._dockerfile:
            return build_image(self._engine, environment.context.load(), self._dockerfile)
        return images.obtain(self._engine, str(environment.image))

    @contextmanager
    def _workshop(self, environment: Environment) -> Iterator[Workshop]:
        self._obtain(environment)
        with closing(Installer(self._engine, environment)) as installer:
            yield Workshop(installer.uv, installer.build_layer)
