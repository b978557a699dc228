"""`patchgate backtest` on a repository that you name, against the suite under coverage."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from patchgate.containers.local.uv_process import uv_program

from ..checkouts import Workspace
from ..diff_cover import TOOLS, compare
from ..journal import ERROR, Journal, Result
from ..markdown import detail, table
from ..options import Options
from ..processes import BenchmarkError, require, run
from ..releases import GIT
from ..stores import new_store

COMMITS = 8
LIMIT_SECONDS = 7200


def measure(options: Options) -> str:
    if not (repository := options.history):
        return ""
    result = Journal(options.out, "history").result(
        partial(_race, options, repository), case=str(repository), sandbox=options.sandbox
    )
    if result["verdict"] == ERROR:
        raise BenchmarkError(detail(result))
    rows = [
        [commit, verdict, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}x"]
        for commit, verdict, ours, theirs in result["commits"]
    ]
    ratio = median(ours / theirs for _, _, ours, theirs in result["commits"])
    header = ["Commit", "Verdict", "patchgate, s", "Yardstick, s", "Ratio"]
    return table("Consecutive commits", header, [*rows, ["Median", "", "", "", f"{ratio:.2f}x"]])


def _race(options: Options, repository: Path) -> Result:
    with tempfile.TemporaryDirectory() as scratch, new_store(options) as own:
        place, file = Workspace(Path(scratch)), Path(scratch, "backtest.json")
        words = ["backtest", repository, "--base", "HEAD", "--last", str(COMMITS), "--jobs", "1"]
        words += ["--sandbox", own.sandbox, "--store", own.store, "--report", file]
        if (done := run([*own.command, *words], limit=LIMIT_SECONDS)).exit != 0:
            raise BenchmarkError(done.summary)
        commits = json.loads(file.read_bytes())["commits"]
        _install(place, repository, commits[0]["report"]["environment"]["pins"])
        timed = []
        # The first run of the yardstick is not counted, since it compiles the dependencies.
        for one in [commits[0], *commits]:
            require([*GIT, "checkout", "--quiet", one["commit"]], place.tree)
            theirs = compare(place, one["parent"])["seconds"]
            timed.append([one["commit"][:10], one["verdict"], one["seconds"], theirs])
    return {"verdict": "pass", "commits": timed[1:]}


def _install(place: Workspace, repository: Path, pins: list[str]) -> None:
    require([*GIT, "clone", "--quiet", "--shared", repository, place.tree])
    require([uv_program(), "venv", "--python", sys.executable, place.folder / "venv"])
    install = [uv_program(), "pip", "install", "--python", place.python]
    require([*install, "--editable", place.tree, *pins, *TOOLS])
