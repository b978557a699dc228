"""The base and the candidate, each in a sandbox of its own that starts on first use."""

import contextlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from patchgate.containers.bundle import guest_version
from patchgate.containers.cleanup import closed_error
from patchgate.containers.environment.needs import may_change_needs, read_needs
from patchgate.containers.environment.needs.django import django_settings
from patchgate.containers.projects import Build, build_in, has_build, send_tree
from patchgate.containers.protocol.request import Answer, Request
from patchgate.containers.protocol.workspace import (
    BuildOutput,
    FindReadPlaceholder,
    PrepareServices,
    PrepareWorkspace,
)
from patchgate.containers.sandbox import ANSWER_SECONDS, Environment, Guest, GuestLost, Sandbox
from patchgate.core.errors import CannotJudge, Outage
from patchgate.core.patch.lfs import list_placeholders, missing_content_error
from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.core.settings.schema import Settings
from patchgate.core.time_limit import OutOfTime, TimeLimit
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.timed_guest import TimedGuest

T = TypeVar("T")
# The candidate's build may take this many times as long as the base's, or the minimum if longer.
SLOWER_BUILD_FACTOR = 10
MIN_BUILD_SECONDS = 120


class Once(Generic[T]):
    """A value that the first thread to ask computes. Only an outage is tried again."""

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute = compute
        self._lock = threading.Lock()
        self._value: list[T] = []
        self._error: CannotJudge | None = None

    def __call__(self) -> T:
        with self._lock:
            if self._error:
                raise self._error
            if not self._value:
                try:
                    self._value.append(self._compute())
                except CannotJudge as error:
                    self._error = None if isinstance(error, Outage) else error
                    raise
            return self._value[0]


class SandboxedSide(ABC):
    """What the two sides share: a tree, and one guest at a time to run it in."""

    def __init__(
        self, sandbox: Sandbox, settings: Settings, tree: Tree, tag: str | None, limit: TimeLimit
    ) -> None:
        self.tree = tree
        self.limit = limit
        self.layout = Layout(tree, settings.environment.import_roots)
        self._sandbox = sandbox
        self._settings = settings
        self.tag = tag
        self._placeholders = list_placeholders(tree)
        self._in_use = threading.RLock()
        self._guest: Guest | None = None
        self._unpacked = False
        self._started: list[Guest] = []
        self._closed = False

    @property
    @abstractmethod
    def environment(self) -> Environment: ...

    @abstractmethod
    def build(self) -> Build: ...

    def read(self, request: Request[Answer], /) -> Answer:
        return self._with_guest(lambda guest: guest.call(request))

    def call(self, request: Request[Answer], /, *, timeout: float = ANSWER_SECONDS) -> Answer:
        # The build comes before the lock, because it may wait for a part of the baseline that
        # another thread is computing with this same guest.
        build = self.build()
        with self._in_use:
            self._with_guest(lambda guest: self._unpack(guest, build))
            answer = self._with_guest(lambda g: g.call(request, timeout=timeout))
            self._with_guest(self._require_real_content)
            return answer

    def warm(self) -> None:
        # Whatever goes wrong here goes wrong again for the gate that needs it, which reports it.
        with contextlib.suppress(Exception):
            self._with_guest(lambda guest: None)
            build = self.build()
            self._with_guest(lambda guest: self._unpack(guest, build))

    def close(self) -> None:
        self._closed = True
        while self._started:
            self._started.pop().close()

    def _with_guest(self, use: Callable[[Guest], T]) -> T:
        """Call `use` with the guest. If that guest is lost, the next call starts a new one."""
        with self._in_use:
            if self._guest is None:
                self._guest, self._unpacked = self._start(), False
            try:
                return use(self._guest)
            except (GuestLost, Outage, OutOfTime):
                self._guest.close()
                self._guest = None
                raise

    def _start(self) -> Guest:
        if self._closed:
            raise closed_error()
        started = self.limit.run_set_up(
            lambda: self._sandbox.start(self.environment, self._settings.limits)
        )
        guest = TimedGuest(started, self.limit)
        self._started.append(guest)
        # Another thread may have closed this side while the guest was starting.
        if self._closed:
            guest.close()
            raise closed_error()
        return guest

    def _unpack(self, guest: Guest, build: Build) -> None:
        if not self._unpacked:
            self._send(guest, build.output)
            if build.output is None:
                # The build left no files that could be carried over, so it is run again here.
                self._build_in(guest, self._settings.suite.timeout)
            self._prepare_services(guest)
            self._unpacked = True

    def _prepare_services(self, guest: Guest) -> None:
        names = self._settings.environment.services
        if names and (trouble := guest.call(PrepareServices(names=names))):
            raise CannotJudge(
                "service-unavailable",
                f"environment.services cannot be started, because {trouble}.",
                "Install the server in environment.image or environment.dockerfile, or for the "
                "local sandbox on this machine.",
            )

    def _send(self, guest: Guest, output: BuildOutput | None) -> None:
        send_tree(guest, self.tree)
        request = PrepareWorkspace(
            import_roots=self.layout.import_roots,
            build_output=output,
            variables=self._settings.environment.variables,
            django_settings=django_settings(self.tree, self._settings),
            tag=self.tag,
            placeholders=self._placeholders,
        )
        guest.call(request)

    def _require_real_content(self, guest: Guest) -> None:
        """Refuse an answer that came of reading a Git LFS placeholder, as it proves nothing."""
        if self._placeholders and (path := guest.call(FindReadPlaceholder())):
            raise missing_content_error(path)

    def _build_in(self, guest: Guest, seconds: float) -> Build:
        build = build_in(guest, self.tree, self._settings, self.tag, seconds)
        self._require_real_content(guest)
        return build

    def _build_apart(self, seconds: float) -> Build:
        """Build in a separate guest, so that nothing of the build stays but the files it made."""
        with contextlib.closing(self._start()) as guest:
            self._send(guest, None)
            return self._build_in(guest, seconds)


class BaseSide(SandboxedSide):
    """The code before the patch. Its build is a part of the baseline."""

    def __init__(
        self,
        sandbox: Sandbox,
        settings: Settings,
        tree: Tree,
        tag: str | None,
        environment: Environment,
        baseline: Baseline,
        limit: TimeLimit,
    ) -> None:
        super().__init__(sandbox, settings, tree, tag, limit)
        self._environment = environment
        self._baseline = baseline
        self._build = Once(self._load_or_build)

    @property
    def environment(self) -> Environment:
        return self._environment

    def build(self) -> Build:
        return self._build()

    def _load_or_build(self) -> Build:
        inputs = [
            self._settings.build.command,
            self.layout.import_roots,
            self.tag,
            guest_version(),
            self._environment.build_pins,
        ]
        stored = self._baseline.part(
            "build", inputs, lambda: self._carry(inputs) or self._build_anew()
        )
        return Build.model_validate(stored)

    def _carry(self, inputs: object) -> dict[str, Any] | None:
        """Return an earlier base's build, if this one's would come out the same."""
        earlier = self._baseline.earlier
        if not earlier or not (stored := earlier.baseline.peek("build", inputs)):
            return None
        changes = earlier.tree.changes_to(self.tree)
        holds = Build.model_validate(stored).holds_for(
            earlier.tree, changes, self.layout.import_roots
        )
        return stored if holds else None

    def _build_anew(self) -> dict[str, Any]:
        if not has_build(self.tree, self._settings):
            return Build().model_dump()
        seconds = self._settings.suite.timeout
        build = self._build_apart(seconds)
        if build.timed_out:
            cause = f"The base did not build within {seconds:g} s."
            raise CannotJudge("build-timed-out", cause, "Raise suite.timeout in the settings.")
        return build.model_dump()


class CandidateSide(SandboxedSide):
    """The code after the patch. It shares the base's environment and build where it can."""

    def __init__(
        self, sandbox: Sandbox, settings: Settings, base: BaseSide, patch: Patch, tag: str | None
    ) -> None:
        super().__init__(sandbox, settings, base.tree.with_changes(patch.changes), tag, base.limit)
        self._base = base
        self._patch = patch
        self._may_change_needs = may_change_needs(base.tree, patch.changes)
        self._environment = Once(self._resolve_environment)
        self._build = Once(self._reuse_or_build)

    @property
    def environment(self) -> Environment:
        return self._environment()

    def build(self) -> Build:
        return self._build()

    def read(self, request: Request[Answer], /) -> Answer:
        # Reading needs only the interpreter, so it must not wait for, or fail with, new packages.
        reader = self._base if self._may_change_needs else super()
        return reader.read(request)

    def _resolve_environment(self) -> Environment:
        base, needs = self._base, partial(read_needs, settings=self._settings.environment)
        if self._may_change_needs and not needs(self.tree).are_met_by(needs(base.tree)):
            return self.limit.run_set_up(
                lambda: self._sandbox.resolve(self.tree, base=base.environment)
            )
        return base.environment

    def _reuse_or_build(self) -> Build:
        base = self._base.build()
        if base.holds_for(self._base.tree, self._patch.changes, self._base.layout.import_roots):
            return base
        if not has_build(self.tree, self._settings):
            return Build()
        seconds = max(MIN_BUILD_SECONDS, SLOWER_BUILD_FACTOR * base.seconds)
        try:
            return self._build_apart(min(seconds, self._settings.suite.timeout))
        except GuestLost as lost:
            return Build(failure=lost.cause)


class SpareCandidate(SandboxedSide):
    """The candidate in another sandbox. Nothing waits for it, so it holds up no time limit."""

    def __init__(self, sandbox: Sandbox, settings: Settings, candidate: CandidateSide) -> None:
        super().__init__(sandbox, settings, candidate.tree, candidate.tag, TimeLimit())
        self._candidate = candidate

    @property
    def environment(self) -> Environment:
        return self._candidate.environment

    def build(self) -> Build:
        return self._candidate.build()


@dataclass(frozen=True)
class SandboxedSides:
    base: BaseSide
    candidate: CandidateSide
    spare: SpareCandidate | None

    def warm(self) -> None:
        for side in (self.base, self.candidate):
            threading.Thread(target=side.warm, daemon=True).start()

    def close(self) -> None:
        other = threading.Thread(target=self.base.close)
        other.start()
        self.candidate.close()
        if self.spare:
            self.spare.close()
        other.join()


def open_sides(
    sandbox: Sandbox,
    environment: Environment,
    settings: Settings,
    baseline: Baseline,
    base_tree: Tree,
    patch: Patch,
    tag: str | None = None,
    limit: TimeLimit | None = None,
    with_spare: bool = False,
) -> SandboxedSides:
    """Open both sides. `tag` is the base's nearest tag, from which some projects get a version."""
    base = BaseSide(sandbox, settings, base_tree, tag, environment, baseline, limit or TimeLimit())
    candidate = CandidateSide(sandbox, settings, base, patch, tag)
    spare = SpareCandidate(sandbox, settings, candidate) if with_spare else None
    return SandboxedSides(base, candidate, spare)
