"""Runs one batch as `patchgate batch` does, and prints where its CPU time went, as JSON.

python -m benchmarks.meter REPO PATCHES STORE SANDBOX ONLY [SERVICE=PID]...
"""

import functools
import json
import os
import resource
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from patchgate.core.store import Store, open_store
from patchgate.flows import launch
from patchgate.flows.support.progress import Progress
from patchgate.tasks.generate.sources import Sources
from patchgate.tasks.submit.job import Options
from patchgate.tasks.submit.submission import submit

JOBS = 2
SETTLE_SECONDS = 6
"""A server records what it has heard a few seconds later."""

spent: Counter[str] = Counter()
_own = threading.local()


def metered(account: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Charges the calling thread's time in the function, less that of metered calls within it."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        outer, _own.inner, started = getattr(_own, "inner", 0.0), 0.0, time.thread_time()
        try:
            return function(*arguments, **options)
        finally:
            whole = time.thread_time() - started
            spent[account] += whole - _own.inner
            _own.inner = outer + whole

    return call


def cpu_of(stat: Path) -> float:
    user, system = stat.read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def cpu_of_machine() -> float:
    user, nice, system = Path("/proc/stat").read_text().split()[1:4]
    return (int(user) + int(nice) + int(system)) / os.sysconf("SC_CLK_TCK")


def install_meters() -> None:
    from prefect import task_engine

    from patchgate.core.store import parquet, tables
    from patchgate.flows import batch, check
    from patchgate.tasks import pipeline

    parquet.to_parquet(tables.CANDIDATES, [])
    for name in ("to_parquet", "from_parquet"):
        setattr(parquet, name, metered("validation", getattr(parquet, name)))
    for name in ("put_record", "get_record", "put_blob", "get_blob"):
        setattr(Store, name, metered("store", getattr(Store, name)))
    # Each task is charged to Prefect, less the work of the stage inside it.
    task_engine.run_task_sync = metered("prefect", task_engine.run_task_sync)
    batch.run_gates = metered("gates", check.run_gates)
    pipeline.examine = metered("gates", pipeline.examine)


def readings(services: dict[str, int], sandbox: str) -> Counter[str]:
    """Threads that outlive a candidate are Prefect's if Python started them, and else polars'."""
    now, python = Counter(spent), {thread.native_id for thread in threading.enumerate()}
    for task in Path("/proc/self/task").iterdir():
        if int(task.name) != os.getpid():
            now["prefect" if int(task.name) in python else "validation"] += cpu_of(task / "stat")
    for name, pid in services.items():
        now[name] += (used := cpu_of(Path(f"/proc/{pid}/stat")))
        now["total"] += used
    for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN):
        now["total"] += sum(resource.getrusage(who)[:2])
    if sandbox == "docker":
        # Containers are the engine's children, so only the whole machine's count holds them.
        now["total"] = cpu_of_machine()
    return now


def main(repo: str, patches: str, store: str, sandbox: str, only: str, *named: str) -> None:
    services = {name: int(pid) for name, pid in (pair.split("=") for pair in named)}
    inputs, generator = Sources(patches=Path(patches)).open(Path(repo), None)
    image, gates = os.environ.get("PATCHGATE_IMAGE"), only.split(",") if only else []
    options = Options.model_validate({"sandbox": sandbox, "image": image, "only": gates})
    job = submit(open_store(store), inputs, options, (), generator)
    with launch.use_server(Progress()):
        from patchgate.flows.batch import batch_flow

        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        services.setdefault("prefect server", int(children[0]) if children else 0)
        install_meters()
        before, started = readings(services, sandbox), time.perf_counter()
        verdicts = metered("prefect", launch.limit_tasks(batch_flow, JOBS))(job)["verdicts"]
        seconds = time.perf_counter() - started
        time.sleep(SETTLE_SECONDS)
        cpu = readings(services, sandbox)
    cpu.subtract(before)
    print(json.dumps({"cpu": cpu, "wall": seconds, "verdicts": Counter(verdicts.values())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
