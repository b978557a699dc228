"""The Docker sandbox: a base image by digest, a dependency layer, and a container per guest."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Literal

from patchgate.containers.docker import engine, images
from patchgate.containers.docker.dockerfile import build_image, context_of, image_name
from patchgate.containers.docker.engine import Engine, remove_orphans
from patchgate.containers.docker.layers import (
    InstallerContainer,
    describe_platform,
    has_layer,
    layer_name,
)
from patchgate.containers.docker.limits import MEMORY, find_missing_limits, require_limits
from patchgate.containers.docker.wire import NewContainer, start_guest
from patchgate.containers.environment.needs import preferred_python, read_needs, required_python
from patchgate.containers.environment.needs.git_usage import runs_git
from patchgate.containers.environment.pythons import fits, version_range
from patchgate.containers.environment.resolution import Installer, add_tools, resolve_environment
from patchgate.containers.sandbox import AS_DECLARED, Environment, Guest, Leeway, StoredContext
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
        """The first stage that needs the engine connects, so that an outage retries that stage."""
        return engine.connect()

    @cached_property
    def isolation_missing(self) -> list[str]:
        return find_missing_limits(self._engine)

    def require_usable(self) -> None:
        """Raise unless the engine answers and the image is there.

        A team's Dockerfile is not built here. If it fails to build, that is no reason to fall back
        to a sandbox with less isolation.
        """
        if self._dockerfile:
            _ = self._engine
        else:
            self.base_image(insist=False)

    def base_image(self, requires: str = "", *, with_git: bool = False, insist: bool = True) -> str:
        if self._image:
            return images.obtain(self._engine, self._image, insist=insist)
        default = images.default_image(self._python, requires, with_git)
        return images.obtain_default(self._engine, default, insist=insist)

    def describe_engine(self) -> str:
        with engine.as_outage("Docker did not answer"):
            return f"Docker {self._engine.version()['Version']}"

    def describe_image(self, base: Tree) -> str:
        """Say which image would be used, or raise if there is none. Nothing is pulled or built."""
        if self._dockerfile:
            name = image_name(context_of(base, self._dockerfile), self._dockerfile)
            state = "is built" if images.find_reference(self._engine, name) else "will be built"
            return f"{self._dockerfile} {state}"
        default = images.default_image(self._python, preferred_python(base), runs_git(base))
        name = self._image or default
        if not (reference := images.find_reference(self._engine, name)):
            images.require_pullable(self._engine, name)
            return f"{name} can be pulled"
        return f"{name}, with Python {self._check_python(reference, base)}"

    def runtime(self, tree: Tree) -> str:
        identity = self._obtain_base_image(tree)[1]
        if not self.isolation_missing:
            return identity
        log.warning("This Docker engine lacks %s.", "; ".join(self.isolation_missing))
        # A stored environment records the isolation that it lacks, so that is part of its identity.
        return f"{identity} {digest_of(self.isolation_missing)[:8]}"

    def prepare(self, environment: Environment) -> bool:
        if has_layer(self._engine, environment):
            return True
        with self._open_installer(environment) as installer:
            installer.install(environment)
        return False

    def resolve(
        self, tree: Tree, *, base: Environment | None = None, leeway: Leeway = AS_DECLARED
    ) -> Environment:
        needs = read_needs(tree, self._settings)
        if base is None:
            image, identity = self._obtain_base_image(tree)
            blank = Environment(
                sandbox="docker",
                key=identity,
                python=self._check_python(identity, tree),
                image=image,
                context=self._context if self._dockerfile else None,
                isolation_missing=self.isolation_missing,
            )
        else:
            # A candidate gets the image of its base, whatever Python it asks for.
            identity = self._obtain_image_of(base) if base.context else str(base.image)
            blank = Environment(
                sandbox="docker",
                key=identity,
                python=describe_platform(self._engine, identity)["python"],
                image=base.image,
                context=base.context,
                isolation_missing=base.isolation_missing,
            )
        return resolve_environment(blank, needs, self._extra, base, leeway, self._open_installer)

    def sweep(self) -> None:
        remove_orphans(self._engine)

    def with_tools(self, environment: Environment, requirements: Sequence[str]) -> Environment:
        return add_tools(environment, requirements, self._open_installer)

    def start(
        self, environment: Environment, limits: LimitSettings, network: str | None = None
    ) -> Guest:
        self.prepare(environment)
        missing = self.isolation_missing

        def check_limits(created: NewContainer) -> None:
            require_limits(environment.isolation_missing, missing, created.warnings)

        guest, _ = start_guest(
            self._engine,
            layer_name(environment),
            limits,
            check_limits,
            watches_memory=MEMORY.name in missing,
            network_mode=network or "none",
        )
        return guest

    def _check_python(self, image: str, base: Tree) -> str:
        """Return the image's version of Python, or raise if the project cannot use it."""
        python = describe_platform(self._engine, image)["python"]
        wanted = version_range(self._python or "") or required_python(base)
        if not fits(python, wanted):
            raise CannotJudge(
                "no-python",
                f"The image has Python {python}, but the project needs {wanted}.",
                "Name another image with --image or environment.image.",
            )
        return python

    def _obtain_base_image(self, base: Tree) -> tuple[str, str]:
        """Return the name by which any worker can get the image, and its digest or id here."""
        if not self._dockerfile:
            with_git = not self._image and runs_git(base)
            reference = self.base_image(preferred_python(base), with_git=with_git)
            return reference, reference
        files = self._context.load() if self._context else context_of(base, self._dockerfile)
        name = image_name(files, self._dockerfile)
        return name, build_image(self._engine, files, self._dockerfile)

    def _obtain_image_of(self, environment: Environment) -> str:
        if environment.context and self._dockerfile:
            return build_image(self._engine, environment.context.load(), self._dockerfile)
        return images.obtain(self._engine, str(environment.image))

    @contextmanager
    def _open_installer(self, environment: Environment) -> Iterator[Installer]:
        self._obtain_image_of(environment)
        with closing(InstallerContainer(self._engine, environment)) as container:
            yield Installer(container.uv, container.build_layer)
