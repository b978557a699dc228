"""The command differential beside a shell loop that starts the program and `cmp` per fixture."""

import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from ..cases import diff
from ..checking import check
from ..journal import ERROR, Journal, Result
from ..markdown import detail, table
from ..options import Options
from ..processes import BenchmarkError, require, run
from ..releases import commit_all
from ..stores import forget_evidence, new_store

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZES = (2050, 20500)
ODD_ONES = 5
RECORD = 'for f in .patchgate/corpus/*; do "$@" < "$f" > "$0/${f##*/}"; done'
COMPARE = """for f in .patchgate/corpus/*; do
    "$@" < "$f" > "$0.out"
    cmp -s "$0.out" "$0/${f##*/}" || echo "${f##*/}"
done"""


@dataclass(frozen=True)
class Program:
    """The edit changes the output only for the number 100, which a few fixtures hold."""

    example: str
    words: tuple[str, ...]
    settings: str
    line: str
    path: str
    edit: tuple[str, str]

    def lay_out(self, folder: Path, size: int) -> None:
        shutil.copytree(
            EXAMPLES / self.example, folder, ignore=shutil.ignore_patterns(".patchgate")
        )
        if (main := folder / self.example / "__main__.py").exists():
            # `cmp` knows no masks.
            main.write_text(main.read_text().replace("{time.time()}", "noon"))
        (corpus := folder / ".patchgate/corpus").mkdir(parents=True)
        (folder / ".patchgate/config.toml").write_text(self.settings)
        for number in range(size):
            amount = 100 if number % (size // ODD_ONES) == 0 else 101 + number
            (corpus / f"{number:05}").write_text(self.line.format(amount))
        commit_all(folder)


PROGRAMS = {
    "C++": Program(
        "tariff",
        ("build/tariff",),
        '[build]\ncommand = ["make"]\n[command]\nrun = ["build/tariff"]\n',
        "rate 2 {}\n",
        "src/tariff.cpp",
        ("return 300", "return (grams == 100) + 300"),
    ),
    "Python": Program(
        "stockroom",
        ("../venv/bin/python", "-m", "stockroom"),
        '[command]\nrun = ["python", "-m", "stockroom"]\n[differential]\nbudget = 1\n',
        "BOLT-M6,{}\n",
        "stockroom/__main__.py",
        ("int(quantity)", "int(quantity) + (quantity == '100')"),
    ),
}


def measure(options: Options) -> str:
    journal, rows = Journal(options.out, "fixtures"), []
    for name, program in PROGRAMS.items():
        for size in (size for size in SIZES if options.wants(f"fixtures-{name}-{size}")):
            key = {"sandbox": options.sandbox, "repeats": options.repeats}
            race = partial(_race, options, program, size)
            result = journal.result(race, case=f"fixtures-{name}-{size}", **key)
            rows.append([name, f"{size:,}", *_figures(result)])
    header = ["Program", "Fixtures", "Loop, s", "Gate, s", "Faster by", "Whole check, s"]
    return table(f"Fixtures, {options.sandbox} sandbox", [*header, "Peak, MB", "Objects"], rows)


def _figures(result: Result) -> list[object]:
    if result["verdict"] == ERROR:
        return [detail(result), *[""] * 5]
    loop, gate = result["loop"], result["gate"]
    race = (
        [f"{loop:.1f}", f"{gate:.2f}", f"{loop / gate:.1f}x"] if loop else ["", f"{gate:.2f}", ""]
    )
    return [*race, f"{result['seconds']:.1f}", result["peak_mb"], result["objects"]]


def _race(options: Options, program: Program, size: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch, new_store(options) as own:
        folder = Path(scratch, "project")
        program.lay_out(folder, size)
        old = (folder / program.path).read_text()
        new = old.replace(*program.edit)
        patch, words = diff(program.path, old, new), ("--only", "differential")
        check(own, folder, patch, words)
        objects = sum(path.is_file() for path in Path(own.store).rglob("*"))
        expected = Path(scratch, "expected")
        by_hand = size == SIZES[0] and _prepared(folder, expected, program, new)
        laps, loops = [], []
        for _ in range(options.repeats):
            forget_evidence(own)
            laps.append(check(own, folder, patch, words))
            found = {name for m in laps[-1]["messages"] if (name := m.split()[0]).isdigit()}
            wanted = {f"{number:05}" for number in range(0, size, size // ODD_ONES)}
            if by_hand:
                loops.append(run(["sh", "-c", COMPARE, expected, *program.words], by_hand))
                wanted = set(loops[-1].output.split())
            if found != wanted or len(found) != ODD_ONES:
                raise BenchmarkError(f"patchgate found {sorted(found)}, not {sorted(wanted)}")
    return laps[-1] | {
        "loop": median([loop.seconds for loop in loops] or [0]),
        "gate": median(lap["gate_seconds"]["differential"] for lap in laps),
        "seconds": median(lap["seconds"] for lap in laps),
        "objects": objects,
    }


def _prepared(folder: Path, expected: Path, program: Program, new: str) -> Path:
    """A built copy of the candidate, and the base's outputs in `expected`."""
    copy = shutil.copytree(folder, folder.with_name("copy"), ignore=shutil.ignore_patterns(".git"))
    build = ["make", "--always-make"] if (copy / "Makefile").exists() else ["true"]
    expected.mkdir()
    # With no packages, whose start-up hooks would slow the loop down.
    require([sys.executable, "-m", "venv", "--without-pip", folder.with_name("venv")])
    require(build, copy)
    require(["sh", "-c", RECORD, expected, *program.words], copy)
    (copy / program.path).write_text(new)
    require(build, copy)
    return copy
