"""What Prefect, the store and validation cost in a batch, and how a batch grows."""

import json
import random
import shutil
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from patchgate.containers.guest.seeding.mutants import find_mutants
from patchgate.containers.guest.seeding.rewrites import find_rewrites
from patchgate.containers.guest.seeding.source import SourceFile, apply_replacements

from .. import services
from ..cases import diff
from ..journal import ERROR, Journal, Result
from ..markdown import table
from ..options import Options
from ..processes import BenchmarkError, run
from ..releases import Release

ROOT = Path(__file__).parents[2]
SHOP = ROOT / "examples" / "shop"
HUMANIZE = Release("humanize", "4.17.0")
# Cheap gates for growth, since the others would hide what grows.
RUNS = {
    "humanize-services": ("humanize", 50, True, ""),
    "shop-private": ("shop", 50, False, ""),
    "shop-services": ("shop", 50, True, ""),
    "growth-50": ("shop", 50, False, "ownership,assertions"),
    "growth-500": ("shop", 500, False, "ownership,assertions"),
}
ACCOUNTS = ("prefect", "prefect server", "store", "store server", "validation")
DISTINCT_EDITS = 25


def measure(options: Options) -> str:
    journal, rows = Journal(options.out, "batches"), []
    for name in filter(options.wants, RUNS):
        count = RUNS[name][1]
        result = journal.result(
            partial(_metered, options.sandbox, *RUNS[name]), case=name, sandbox=options.sandbox
        )
        if result["verdict"] == ERROR:
            raise BenchmarkError(result["messages"][0])
        cpu = result["cpu"]
        shares = [cpu.get(account, 0) / cpu["total"] for account in ACCOUNTS]
        rows.append(
            [
                name,
                ", ".join(f"{number} {verdict}" for verdict, number in result["verdicts"].items()),
                *(f"{seconds / count:.2f}" for seconds in (cpu["total"], result["wall"])),
                *(f"{share:.1%}" for share in (*shares, sum(shares))),
                result["peak_mb"],
            ]
        )
    header = ["Batch", "Verdicts", "CPU s/patch", "Wall s/patch", *ACCOUNTS, "All", "Peak MB"]
    return table("Batches", header, rows)


def _metered(sandbox: str, project: str, count: int, served: bool, only: str) -> Result:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(SHOP if project == "shop" else HUMANIZE.repository(), folder / "project")
        _write_patches(folder / "project", project, folder / "patches", count)
        store, env, pids = str(folder / "store"), {"PREFECT_API_URL": ""}, []
        if served:
            s3, server = map(stack.enter_context, (services.minio(), services.prefect()))
            store, env = f"s3://{services.BUCKET}/shop", s3.variables | server.variables
            pids = [f"store server={s3.pid}", f"prefect server={server.pid}"]
        words = [
            "-m",
            "benchmarks.meter",
            folder / "project",
            folder / "patches",
            store,
            sandbox,
            only,
            *pids,
        ]
        finished = run([sys.executable, *words], ROOT, env, limit=60 * count)
    if finished.exit != 0:
        raise BenchmarkError(finished.summary)
    measured = json.loads(finished.output.splitlines()[-1])
    if set(measured["verdicts"]) == {"inconclusive"}:
        raise BenchmarkError("no patch was judged; run `patchgate doctor` with that sandbox")
    return measured | {"verdict": "measured", "peak_mb": round(finished.peak_mb)}


def _write_patches(root: Path, package: str, folder: Path, count: int) -> None:
    """Every size has the same mix. A comment makes each patch new, so that nothing is reused."""
    edits = []
    for file in sorted(root.glob(f"**/{package}/*.py")):
        source = SourceFile(file.read_bytes())
        sites = [*find_mutants(source), *find_rewrites(source, range(len(source.data)))]
        edits += [(file, apply_replacements(source.data, site.edits).decode()) for site in sites]
    folder.mkdir()
    mix = islice(cycle(random.Random(0).sample(edits, DISTINCT_EDITS)), count)
    for number, (file, text) in enumerate(mix):
        patch = diff(file.relative_to(root).as_posix(), file.read_text(), f"{text}# {number}\n")
        (folder / f"{number:03}.diff").write_text(patch)
