"""The process that imports the project once, then forks for every batch of cases."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

from ...protocol.replay import BYTES_PER_ANSWER, PROJECT_ROOT, WorkerPlan
from ...protocol.seeding import PlantedFault
from .. import django_setup
from ..forks import HIGH_DESCRIPTOR, MAX_RESULT_BYTES, in_fork
from .conditions import FixedConditions
from .effects import Listeners, empty_folder
from .encoding import BRIEF, IN_FULL, Encoder
from .feedback import Feedback
from .identity import Identity
from .loading import Loader
from .runner import Overrun, Runner
from .surroundings import Surroundings

HANGS, CRASHES = "hangs", "crashes the interpreter"
# A case that waits, rather than computes, is stopped after this many times its processor time.
WALL_FACTOR = 4
MIN_WALL_SECONDS = 1
# A batch is given up once this many of its cases have hung or crashed.
MAX_STALLS = 2
# A faster case does not report its time, so that timing cannot sway an ordinary search.
SLOW_SECONDS = 0.004
SHARE_OF_TIME_TO_DRAIN = 1 / 5


class Worker:
    """Each public method answers one request, with a line of JSON.

    Results are joined as text and not parsed here, since a batch can hold megabytes of them.
    """

    def __init__(self, root: str, plan: WorkerPlan) -> None:
        self._root = root
        self._plan = plan
        self._folder = tempfile.tempdir = os.getcwd()
        masks = {self._folder: "<scratch>", root: "<project>"}
        self._encoder = Encoder(plan["packages"], masks, plan["internals"])
        self._feedback = Feedback()
        self._conditions = FixedConditions()
        self._identity = Identity()
        self._listeners = Listeners(plan["packages"], self._encoder)
        self._loader = Loader(root, plan["traced"])
        self._overran = self._was_waiting = False
        self._plant_fault: Callable[[], object] | None = None
        self._modules: set[str] = set()

    def load(self) -> str:
        self._conditions.start_step(0)
        django_setup.set_up()
        failures = {}
        for name in self._plan["modules"]:
            try:
                with self._listeners.importing(name):
                    importlib.import_module(name)
            except BaseException as error:
                failures[name] = [type(error).__name__, str(error)[:300]]
        # Lets the base's calls reach code that the patch renamed.
        exec(self._plan["aliases"], {})
        self._feedback.take_comparisons(self._folder)
        self._modules = set(sys.modules)
        gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of memory.
        return json.dumps(
            {
                "failures": failures,
                "tracepoints": self._loader.tracepoints,
                "hits": self._feedback.take_hits(),
                "loaded": {name: self._loader.proof(name) for name in self._plan["modules"]},
            }
        )

    def describe(self, targets: list[str]) -> str:
        from .describe import describe  # Most workers are never asked, and it is slow to import.

        # With no answer the worker ends, since a search without signatures would look thorough.
        [line], _ = in_fork(lambda: [describe(targets, self._plan["packages"])], 60)
        return line

    def run(
        self,
        batches: list[list[Any]],
        seconds: float,
        in_full: bool,
        fault: PlantedFault | None,
        enough_bytes: int | None,
    ) -> str:
        """Each batch starts from the state just after import. `in_full` spells out long values."""
        self._plant_fault = functools.partial(self._planter.plant, fault) if fault else None
        self._encoder.limits = IN_FULL if in_full else BRIEF
        self._encoder.seconds_to_drain = seconds * SHARE_OF_TIME_TO_DRAIN
        answers: list[str] = []
        length = 0
        for batch in batches:
            lines = self._run_batch(batch, seconds, enough_bytes or MAX_RESULT_BYTES)
            answers.append(f"[{','.join(lines)}]")
            length += len(answers[-1])
            if length > BYTES_PER_ANSWER:
                break
        return f"[{','.join(answers)}]"

    @functools.cached_property
    def _planter(self) -> Any:
        from ..seeding.planting import Planter  # Most workers never need it.

        return Planter(self._root)

    def _run_batch(self, cases: list[Any], seconds: float, enough_bytes: int) -> list[str]:
        """Return each case's JSON. It stops short after too many stalls, or after enough bytes."""
        results: list[str] = []
        for _ in range(MAX_STALLS):
            rest = cases[len(results) :]
            empty_folder(self._folder)
            work = functools.partial(self._run_cases, rest, seconds)
            lines, status = in_fork(work, 5 + 20 * seconds, enough_bytes)
            results += lines
            self._import_ahead(lines)
            if sum(len(line) + 1 for line in lines) > enough_bytes:
                break
            gave_up = bool(lines) and lines[-1].startswith('{"ends"')
            if len(results) < len(cases) and not gave_up:
                stalled = status is None or status == -signal.SIGVTALRM
                results.append(json.dumps({"ends": HANGS if stalled else CRASHES, "steps": []}))
            if len(results) >= len(cases):
                break
        return results[: len(cases)]

    def _import_ahead(self, lines: list[str]) -> None:
        """Import what a call imported, so that the next fork need not pay for it again."""
        # Searching the text spares parsing every line. Only a slow case lists its imports.
        slow = (json.loads(line) for line in lines if '"imported":["' in line)
        for name in sorted({name for result in slow for name in result["imported"]}):
            self._modules.add(name)
            is_ours = name.partition(".")[0] in self._plan["packages"]
            with contextlib.suppress(Exception):
                # Importing the project's own module early could hide what a call does by it.
                self._loader.compile_ahead(name) if is_ours else importlib.import_module(name)
        self._listeners.printed.take()

    def _run_cases(self, cases: list[Any], seconds: float) -> Iterator[dict[str, Any]]:
        """Run in a fork, and yield what the host parses as a `CaseResult` for each case."""
        # The project's code must not get at the pipes to the host.
        os.closerange(HIGH_DESCRIPTOR + 1, HIGH_DESCRIPTOR + 3)
        sys.dont_write_bytecode = True
        if self._plant_fault:
            self._plant_fault()
        runner = Runner(
            self._root, self._encoder, self._feedback, self._conditions, self._listeners
        )
        surroundings = Surroundings(
            self._root, self._folder, self._plan["edited_files"], self._plan["data_files"]
        )
        signal.signal(signal.SIGPROF, self._interrupt)
        signal.signal(signal.SIGALRM, self._interrupt)
        for written in cases:
            case = [[part.replace(PROJECT_ROOT, self._root) for part in step] for step in written]
            surroundings.start_case(repr(case))
            self._identity.reset()
            started, known = time.process_time(), len(sys.modules)
            try:
                _set_timers(seconds)
                runner.run(case)
                _set_timers(0)
            except (Overrun, MemoryError):
                _set_timers(0)
                self._overran = True
            if self._overran:
                # The interrupted call may have left anything half done: start a new fork.
                hits = self._feedback.take_hits()
                waited = _compute_wall_seconds(seconds) if self._was_waiting else 0
                yield {"ends": HANGS, "steps": runner.steps, "hits": hits, "waited": waited}
                return
            result: dict[str, Any] = {
                "steps": runner.steps,
                "comparisons": self._feedback.take_comparisons(self._folder),
            }
            if surroundings.were_read:
                result["read_surroundings"] = True
            spent = time.process_time() - started - runner.seconds_on_abilities
            if spent > SLOW_SECONDS:
                imported = sys.modules.keys() - self._modules if len(sys.modules) > known else ()
                result |= {"seconds": spent, "imported": sorted(imported)}
            runner.tidy()
            yield result

    def _interrupt(self, number: int, _: Any) -> None:
        self._overran, self._was_waiting = True, number == signal.SIGALRM
        raise Overrun


def _compute_wall_seconds(seconds: float) -> float:
    return MIN_WALL_SECONDS + seconds * WALL_FACTOR


def _set_timers(seconds: float) -> None:
    # Processor time, so that a busy machine makes no call look slow. The last timer kills the
    # fork, for a call that is stuck inside C or swallows the interruption.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds and _compute_wall_seconds(seconds))
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds * 2)


def main() -> None:
    """Move the pipes to the host out of the way of the project's own input and output."""
    requests, replies = (
        open(fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR + 1), mode)  # noqa: SIM115
        for end, mode in ((0, "rb"), (1, "wb"))
    )
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    sys.argv[1:] = []
    worker = Worker(**json.loads(requests.readline()))
    for line in requests:
        operation, arguments = json.loads(line)
        replies.write(getattr(worker, operation)(**arguments).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    main()
