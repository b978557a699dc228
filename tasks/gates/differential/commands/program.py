"""Runs one side's program on fixtures, a page of them at a time."""

import base64
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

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
Page = dict[str, Any]


class Program:
    def __init__(self, side: Side, settings: Settings, warm: Any = None) -> None:
        self._side = side
        self._settings = settings
        self._by_path = any("{fixture}" in word for word in settings.command.run or ())
        self._alone = False
        self.warm = warm

    def warm_up(self, fixtures: Sequence[Fixture]) -> None:
        """A Python program is forked from a warm start, if a few fixtures show no harm in that."""
        some, comparer = fixtures[:TRIED_WARM], OutputComparer(self._settings)
        libraries = self.ask("learn", some) if len(fixtures) > WORTH_WARMING else None
        if libraries is None:
            return
        cold = list(self.outputs(some))
        for early in (True, False):
            self.warm = {"early": early, "libraries": libraries}
            pairs = zip(cold, self.outputs(some), strict=True)
            if not any(comparer.find_difference(one, other) for one, other in pairs):
                return
        self.warm = None

    def pages(self, fixtures: Sequence[Fixture], stderr: bool = False) -> Iterator[Page]:
        done = 0
        while done < len(fixtures):
            page = self.ask("run", _next_page(fixtures, done), stderr=stderr)
            self._alone = page.pop("alone")
            done += len(page["records"])
            yield page

    def outputs(self, fixtures: Sequence[Fixture], stderr: bool = False) -> Iterator[Output]:
        for page in self.pages(fixtures, stderr):
            yield from outputs_on(page)

    def ask(
        self, operation: str, fixtures: Sequence[Fixture], stderr: bool = False, **more: Any
    ) -> Any:
        command = self._settings.command
        given = [one if self._by_path else _join_parts(one) for one in fixtures]
        program = {
            **command.model_dump(include={"run", "outputs", "timeout"}),
            "alone": self._alone,
            "warm": self.warm,
            "stderr": stderr,
            "seconds": PAGE_SECONDS,
            "page_bytes": PAGE_BYTES,
            "most_bytes": MAX_OUTPUT_BYTES,
        }
        return self._side.call(
            f"commands.batch.{operation}",
            timeout=2 * (PAGE_SECONDS + 2 * command.timeout) + 60,
            program=program,
            layout=[[(name, len(data)) for name, data in one] for one in given],
            data=base64.b64encode(b"".join(data for one in given for _, data in one)).decode(),
            **more,
        )


def outputs_on(page: Page) -> Iterator[Output]:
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
