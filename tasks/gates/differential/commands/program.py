"""Runs one side's program on fixtures, a page of them at a time."""

import base64
import zlib
from collections.abc import Iterator, Sequence

from patchgate.containers.protocol.commands import (
    Fixtures,
    ListImportedLibraries,
    ProgramPlan,
    ResultPage,
    RunFixtures,
    TraceFixtures,
    WarmStart,
)
from patchgate.core.project.corpus import Fixture
from patchgate.core.settings.schema import Settings
from patchgate.tasks.context.gate_context import Side
from patchgate.tasks.gates.differential.commands.outputs import Output, OutputComparer

PAGE_FIXTURES = 4000
PAGE_BYTES = 8 << 20
PAGE_SECONDS = 60
MAX_OUTPUT_BYTES = 16 << 20
WORTH_WARMING = 40
TRIED_WARM = 4


class Program:
    def __init__(self, side: Side, settings: Settings, warm: WarmStart | None = None) -> None:
        self._side = side
        self._settings = settings
        self._by_path = any("{fixture}" in word for word in settings.command.run or ())
        self._alone = False
        self.warm = warm
        self._timeout = 2 * (PAGE_SECONDS + 2 * settings.command.timeout) + 60

    def warm_up(self, fixtures: Sequence[Fixture]) -> None:
        """A Python program is forked from a warm start, if a few fixtures show no harm in that."""
        if len(fixtures) <= WORTH_WARMING:
            return
        some, comparer = fixtures[:TRIED_WARM], OutputComparer(self._settings)
        request = ListImportedLibraries(program=self._plan(), fixtures=self._pack(some))
        libraries = self._side.call(request, timeout=self._timeout)
        if libraries is None:
            return
        cold = list(self.outputs(some))
        for early in (True, False):
            self.warm = WarmStart(early=early, libraries=libraries)
            pairs = zip(cold, self.outputs(some), strict=True)
            if not any(comparer.find_difference(one, other) for one, other in pairs):
                return
        self.warm = None

    def pages(self, fixtures: Sequence[Fixture], stderr: bool = False) -> Iterator[ResultPage]:
        done = 0
        while done < len(fixtures):
            packed = self._pack(_next_page(fixtures, done))
            request = RunFixtures(program=self._plan(stderr), fixtures=packed)
            answer = self._side.call(request, timeout=self._timeout)
            page, self._alone = answer["page"], answer["alone"]
            done += len(page["records"])
            yield page

    def outputs(self, fixtures: Sequence[Fixture], stderr: bool = False) -> Iterator[Output]:
        for page in self.pages(fixtures, stderr):
            yield from outputs_on(page)

    def trace(self, fixtures: Sequence[Fixture], paths: list[str]) -> set[tuple[str, int]]:
        """Return the path and number of each line of these files that the fixtures run."""
        request = TraceFixtures(program=self._plan(), fixtures=self._pack(fixtures), paths=paths)
        return {(path, line) for path, line in self._side.call(request, timeout=self._timeout)}

    def _plan(self, stderr: bool = False) -> ProgramPlan:
        command = self._settings.command
        return ProgramPlan(
            run=list(command.run or ()),
            outputs=list(command.outputs),
            timeout=command.timeout,
            alone=self._alone,
            warm=self.warm,
            stderr=stderr,
            seconds=PAGE_SECONDS,
            page_bytes=PAGE_BYTES,
            max_output_bytes=MAX_OUTPUT_BYTES,
        )

    def _pack(self, fixtures: Sequence[Fixture]) -> Fixtures:
        given = [one if self._by_path else _join_parts(one) for one in fixtures]
        return Fixtures(
            layout=[[(name, len(data)) for name, data in one] for one in given],
            data=base64.b64encode(b"".join(data for one in given for _, data in one)).decode(),
        )


def outputs_on(page: ResultPage) -> Iterator[Output]:
    packed = base64.b64decode(page["data"])
    data, end = zlib.decompressobj().decompress(packed, PAGE_BYTES + 2 * MAX_OUTPUT_BYTES), 0
    for status, *sizes in page["records"]:
        streams = []
        for size in sizes:
            streams.append(None if size < 0 else data[end : end + size])
            end += max(0, size)
        yield Output(status, tuple(streams))


def on_stdin(fixture: Fixture) -> bytes:
    *earlier, last = (data for _, data in fixture)
    return b"".join([*(data.removesuffix(b"\n") + b"\n" for data in earlier), last])


def _join_parts(fixture: Fixture) -> Fixture:
    return fixture if len(fixture) == 1 else [(fixture[0][0], on_stdin(fixture))]


def _next_page(fixtures: Sequence[Fixture], start: int) -> Sequence[Fixture]:
    end, size = start, 0
    while end < min(len(fixtures), start + PAGE_FIXTURES) and size < PAGE_BYTES:
        size += sum(len(data) for _, data in fixtures[end])
        end += 1
    return fixtures[start:end]
