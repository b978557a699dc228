"""Answers the requests about fixtures. Each starts one worker, which runs a whole batch."""

from __future__ import annotations

import binascii
import contextlib
import marshal
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...protocol.commands import Fixtures, FixturesAnswer, ProgramPlan, WarmStart
from .. import files, processes, workspace
from ..cores import count_usable_cores
from . import leftovers
from .interpreter import find_python_launch
from .job import Job
from .watching import LOST
from .worker import ABSENT, record_format

MAX_LANES = 8
FIXTURES_PER_LANE = 8
NOTHING_WARMED: WarmStart = {"early": False, "libraries": []}
START = "import sys; del sys.path[0]; from _patchgate.guest.commands.worker import main; main()"


def run_fixtures(program: ProgramPlan, fixtures: Fixtures) -> FixturesAnswer:
    job = _prepare_job(program, fixtures)
    folder = _run_worker(job)
    if not job["alone"] and job["before"] != leftovers.survey(job["watched"]):
        # The program writes files, through which fixtures could affect each other.
        job = _prepare_job({**program, "alone": True}, fixtures)
        folder = _run_worker(job)
    records, packed = _collect_results(job, folder)
    workspace.fresh()
    data = binascii.b2a_base64(zlib.compress(packed, 1), newline=False).decode()
    return {"page": {"records": records, "data": data}, "alone": job["alone"]}


def list_imported_libraries(program: ProgramPlan, fixtures: Fixtures) -> list[str] | None:
    if not find_python_launch(program["run"]):
        return None
    job = _prepare_job({**program, "alone": True, "warm": NOTHING_WARMED}, fixtures)
    lists = sorted(_run_worker({**job, "learn": True}).glob("imports-*"))
    first, *others = [path.read_text().split() for path in lists] or [[]]
    return [name for name in first if all(name in other for other in others)]


def trace_fixtures(
    program: ProgramPlan, fixtures: Fixtures, paths: list[str]
) -> list[tuple[str, int]]:
    if not find_python_launch(program["run"]):
        return []
    job = _prepare_job({**program, "alone": True, "warm": NOTHING_WARMED}, fixtures)
    places = {os.path.realpath(workspace.tree() / path): path for path in paths}
    lists = _run_worker({**job, "learn": True, "trace": places}).glob("lines-*")
    lines = {line for path in lists for line in marshal.loads(path.read_bytes())}
    workspace.fresh()
    return sorted(lines)


def _prepare_job(program: ProgramPlan, fixtures: Fixtures) -> Job:
    layout, data = fixtures["layout"], fixtures["data"]
    workspace.fresh()
    root, tree = workspace.root(), workspace.tree()
    # An output file that came with the tree must not pass for one that the program wrote.
    for name in program["outputs"]:
        with contextlib.suppress(NotADirectoryError):
            files.remove(tree / name)
    alone = program["alone"] or bool(program["outputs"])
    lanes = min(count_usable_cores(), MAX_LANES, 1 + len(layout) // FIXTURES_PER_LANE)
    watched = [str(tree), str(root / "home"), str(root / "tmp")]
    return {
        **program,
        "alone": alone,
        "lanes": 1 if alone else lanes,
        "python": find_python_launch(program["run"]) if program["warm"] else None,
        "learn": False,
        "trace": {},
        "root": str(root),
        "watched": watched,
        "before": leftovers.survey(watched),
        "fixtures": list(_unpack_fixtures(layout, binascii.a2b_base64(data))),
    }


def _unpack_fixtures(
    layout: list[list[tuple[str, int]]], data: bytes
) -> Iterator[list[tuple[str, bytes]]]:
    end = 0
    for parts in layout:
        fixture = []
        for name, size in parts:
            fixture.append((name, data[end : end + size]))
            end += size
        yield fixture


def _run_worker(job: Job) -> Path:
    # The path is the same each time, since a program may print it.
    folder = workspace.root() / "fixtures"
    files.remove(folder)
    folder.mkdir()
    (folder / "job").write_bytes(marshal.dumps(dict(job)))
    flags = job["python"]["flags"] if job["python"] else []
    processes.run(
        [workspace.python(), *flags, "-c", START, str(folder)],
        env=workspace.environment(),
        cwd=workspace.tree(),
        timeout=job["seconds"] + 2 * job["timeout"],
    )
    return folder


def _collect_results(job: Job, folder: Path) -> tuple[list[Any], bytearray]:
    """Merge the lanes' results in the order of the fixtures, up to the first that is missing."""
    header = struct.Struct(record_format(job["outputs"]))
    lanes = [_read_results(folder / f"results-{lane}", header) for lane in range(job["lanes"])]
    records: list[Any] = []
    packed = bytearray()
    while len(records) < len(job["fixtures"]) and len(packed) < job["page_bytes"]:
        result = next(lanes[len(records) % len(lanes)], None)
        if result is None:
            break
        records.append(result[0])
        packed += result[1]
    return records or [[LOST, 0, *(ABSENT for _ in job["outputs"])]], packed


def _read_results(path: Path, header: struct.Struct) -> Iterator[tuple[tuple[int, ...], bytes]]:
    with contextlib.suppress(OSError, struct.error), path.open("rb") as file:
        while True:
            record = header.unpack(file.read(header.size))
            size = sum(max(0, one) for one in record[1:])
            if len(data := file.read(size)) < size:
                return
            yield record, data
