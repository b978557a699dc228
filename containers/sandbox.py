"""What both sandboxes offer: environments, and guests that run in them."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, Protocol

from patchgate.containers.protocol.request import Answer, Request
from patchgate.core.errors import CannotJudge
from patchgate.core.models.base import Model
from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import LimitSettings
from patchgate.core.store import store_at
from patchgate.core.store.files import get_files

ANSWER_SECONDS = 120
"""How long to wait for a guest's answer, unless the caller expects it to take longer."""


class StoredContext(Model):
    """Where a team's Dockerfile lies, with the files that it copies."""

    store_url: str
    key: str

    def load(self) -> Tree:
        return Tree({}).with_changes(get_files(store_at(self.store_url), self.key))


class Environment(Model):
    """An interpreter with a project's dependencies, but without the project.

    Any worker can rebuild it from this record.
    """

    sandbox: Literal["docker", "local"]
    key: str
    """A digest of the pins and of the image or interpreter."""
    python: str
    image: str | None = None
    context: StoredContext | None = None
    """What the image is built from, on an engine that lacks it."""
    pins: list[str] = []
    build_pins: list[str] = []
    locked: list[str] = []
    """What the project's lock file asks for, which the pins follow as far as it installs."""
    tool_pins: list[str] = []
    """A coding agent's own packages, kept apart from the project's."""
    wheels_only: bool = False
    """A candidate gets wheels, since a build from source would run code that it chose."""
    source_pins: list[str] = []
    """The exceptions, which have no wheel. The base has built these very releases already."""
    isolation_missing: list[str] = []
    """What the sandbox cannot enforce, in the words of the report."""
    substitutes: dict[str, str] = {}
    """What stands in for each declared requirement that did not work on the base."""
    departures: list[str] = []
    """How it differs from what the project declares, in the words of the report."""


class Leeway(Model):
    """How far a base's environment may depart from what the project declares."""

    written: date | None = None
    """The day of the base's commit."""
    frees_tools: bool = False
    """Whether test tools may be newer than their pins."""
    frees_pytest: bool = False
    """Whether pytest may be newer than the project's age suggests."""
    as_of: date | None = None
    """The day whose releases are preferred to today's."""


AS_DECLARED = Leeway()


class GuestLost(CannotJudge):
    """The guest died, overran its time or answered too much, while the engine itself is well."""

    has_timed_out = False


class Unsatisfiable(CannotJudge):
    """The requirements themselves are at fault: nothing in the index or the tree meets them."""


class Guest(Protocol):
    """One sandbox with one server process in it. Use it from one thread at a time."""

    def call(self, request: Request[Answer], /, *, timeout: float = ANSWER_SECONDS) -> Answer:
        """Send a request and return its answer. Raise GuestLost if none comes within `timeout`."""
        ...

    def close(self) -> None: ...


class Sandbox(Protocol):
    name: Literal["docker", "local"]

    def runtime(self, tree: Tree) -> str:
        """Return the identity of the image or interpreter that `resolve` would build on now."""
        ...

    def prepare(self, environment: Environment) -> bool:
        """Build the environment if it is missing, and return whether it was there already."""
        ...

    def resolve(
        self, tree: Tree, *, base: Environment | None = None, leeway: Leeway = AS_DECLARED
    ) -> Environment:
        """Work out and pin what the project needs. Raises CannotJudge when that fails.

        With `base` the tree is a candidate's: it gets wheels only, and the base's interpreter and
        versions as far as they fit.
        """
        ...

    def sweep(self) -> None:
        """Remove what killed runs have left on this machine."""
        ...

    def with_tools(self, environment: Environment, requirements: Sequence[str]) -> Environment:
        """Return the same environment, with these packages installed beside it."""
        ...

    def start(
        self, environment: Environment, limits: LimitSettings, network: str | None = None
    ) -> Guest:
        """Start a guest with an empty workspace, building the environment if it is missing.

        Only a coding agent gets a `network`: Docker's of that name, or locally the host's.
        """
        ...
