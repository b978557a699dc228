"""Selfsame, through its `capture`, `replay` and `fuzz` commands.

`selfsame verify` is a capture followed by a replay. Taking them apart lets all patches to a release
share one capture of the base's suite, as they do under its `snapshot` and `drift`.
"""

import json
import pickle
import re
from pathlib import Path, PurePosixPath

from .cases import Case
from .checkouts import Checkout
from .journal import Result
from .processes import BenchmarkError, Finished
from .releases import made_once

# Some suites' warning filters import coverage.
TOOLS = ("selfsame==0.3.0", "coverage")
LIMIT_SECONDS = 420
"""Above the 300 s after which its capture stops by itself and keeps what it has."""
DIVERGENT = r"^X (.*(?:\n {6}.*)*)"


def replay(place: Checkout, case: Case) -> Result:
    """Every captured function, so that a changed constant or helper shows in its callers."""
    report = place.tree / ".selfsame/report.json"
    report.unlink(missing_ok=True)
    finished = _compare(place, case, "replay", _capture(place))
    if finished.exit is None or not report.exists():
        raise BenchmarkError(finished.summary)
    counts = json.loads(report.read_bytes())["summary"]
    if not counts["equivalent"] + counts["divergent"]:
        raise BenchmarkError(f"it could compare no function: {counts}")
    return _result(finished, DIVERGENT) | {"functions": counts}


def fuzz(place: Checkout, case: Case) -> Result:
    """Every captured function of the changed modules. All modules would take hours."""
    records = _records(_capture(place))
    modules = {*map(_module_name, case.changes())}
    near = {key: calls for key, calls in records.items() if key.partition("::")[0] in modules}
    seeds = place.folder / "seeds.pickle"
    seeds.write_bytes(pickle.dumps({"records": near or records}))
    finished = _compare(place, case, "fuzz", seeds)
    fuzzed = re.search(r"Functions fuzzed\s*: (\d+)", finished.output)
    if not fuzzed:
        raise BenchmarkError(finished.summary)
    if not int(fuzzed[1]):
        raise BenchmarkError("it could fuzz no function")
    return _result(finished, r"^  (.* fuzz_inputs=.*(?:\n {6}.*)*)") | {"functions": int(fuzzed[1])}


def _capture(place: Checkout) -> Path:
    def record(folder: Path) -> None:
        library, file = place.library, folder / "calls.pickle"
        words = ["--modules", library.module, "--out", file]
        # Rewriting asserts would warn that its hook is already imported, an error in some suites.
        suite = ["python", "-m", "pytest", "-q", "--assert=plain", *library.pytest]
        # Unloading pytest-benchmark, as it would, rejects our flag that turns the loops off.
        finished = place.run(
            ["selfsame", "capture", *words, "--", *suite], LIMIT_SECONDS, PROBE_KEEP_BENCHMARK="1"
        )
        (folder / "output.txt").write_text(finished.output)
        if file.exists():
            _drop_unsteady(place, file)

    folder = made_once(place.folder / "capture", record)
    if not (folder / "calls.pickle").exists() or not _records(folder / "calls.pickle"):
        raise BenchmarkError(f"it captured no call; see {folder / 'output.txt'}")
    return folder / "calls.pickle"


def _drop_unsteady(place: Checkout, capture: Path) -> None:
    """A function that diverges unpatched, say by returning its path, would flag every case."""
    unpatched = place.run(
        ["selfsame", "replay", place.tree, "main", "WORKTREE", capture], LIMIT_SECONDS
    )
    names = {text.split()[0] for text in re.findall(DIVERGENT, unpatched.output, re.MULTILINE)}
    records = _records(capture)
    steady = {key: calls for key, calls in records.items() if key.partition("::")[2] not in names}
    capture.write_bytes(pickle.dumps({"records": steady}))


def _records(capture: Path) -> dict[str, list[bytes]]:
    return pickle.loads(capture.read_bytes())["records"]


def _compare(place: Checkout, case: Case, command: str, calls: Path) -> Finished:
    with place.changed(case.changes()):
        words = ["selfsame", command, place.tree, "main", "WORKTREE", calls]
        return place.run(words, LIMIT_SECONDS)


def _result(finished: Finished, divergence: str) -> Result:
    found = re.findall(divergence, finished.output, re.MULTILINE)
    return {
        "verdict": "block" if finished.exit else "pass",
        "seconds": round(finished.seconds, 3),
        "messages": [" ".join(text.split()) for text in found],
    }


def _module_name(path: str) -> str:
    parts = PurePosixPath(path.removeprefix("src/")).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")
