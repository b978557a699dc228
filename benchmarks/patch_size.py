"""Measures how the cost of a patch grows from 500 files to 5,000. Linear would be 10x.

python benchmarks/patch_size.py [--sandbox local|docker] [--repeats N]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from patchgate.tasks.generate.candidates import read_one_candidate

SIZES = (500, 5000)
GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
TEST = "from parts.m0 import f0\n\n\ndef test_f0():\n    assert f0(1) == 1\n"


def module(number: int, comment: str) -> str:
    functions = (f"def f{n}(x):\n    return x + {number * n}\n" for n in range(8))
    return "\n\n".join(functions).replace("def f4", f"# {comment}\ndef f4")


class Project:
    """A repository of `size` modules, whose candidate edits a comment in every one."""

    def __init__(self, folder: Path, size: int, sandbox: str) -> None:
        self.repo, self.patch, self.store = folder / "repo", folder / "p.diff", folder / "store"
        self.size, self.sandbox = size, sandbox
        (self.repo / "parts").mkdir(parents=True)
        (self.repo / "parts/__init__.py").touch()
        (self.repo / "test_parts.py").write_text(TEST)
        self._write("Before.", size)
        self._git("init", "--initial-branch", "main")
        self._commit()
        self._git("switch", "--create", "candidate")
        # A patch of one file builds the environment and the baseline.
        self.edit("Warm.", files=1)
        self.check()

    def edit(self, comment: str, files: int) -> None:
        self._write(comment, files)
        self._commit()
        self.patch.write_bytes(self._git("diff", "--no-ext-diff", "main", "candidate"))

    def read(self, head: str | None = None, patch: Path | None = None) -> None:
        changes = read_one_candidate(self.repo, "main", head, patch).patches[0].changes
        if len(changes) != self.size:
            sys.exit(f"read {len(changes)} of {self.size} files")

    def check(self) -> None:
        command = [Path(sys.executable).with_name("patchgate"), "check", self.repo]
        options = ["--patch", self.patch, "--sandbox", self.sandbox, "--store", self.store]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"the patch did not pass:\n{done.stdout}{done.stderr}")

    def _write(self, comment: str, files: int) -> None:
        for number in range(files):
            (self.repo / f"parts/m{number}.py").write_text(module(number, comment))

    def _commit(self) -> None:
        self._git("add", "--all")
        self._git("commit", "--message", "Edit")

    def _git(self, *words: str) -> bytes:
        return subprocess.run([*GIT, *words], cwd=self.repo, check=True, capture_output=True).stdout


STEPS: dict[str, Callable[[Project], None]] = {
    "read `--patch`": lambda project: project.read(patch=project.patch),
    "read `--head`": lambda project: project.read(head="candidate"),
    "read the working tree": Project.read,
    "`patchgate check --patch`": Project.check,
}


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(step: Callable[[Project], None], project: Project) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    step(project)
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", choices=("local", "docker"), default="local")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    samples = {(name, size): [] for name in STEPS for size in SIZES}
    with tempfile.TemporaryDirectory() as scratch:
        projects = [Project(Path(scratch, str(size)), size, options.sandbox) for size in SIZES]
        for attempt in range(options.repeats):
            for project in projects:
                # A new patch each time, so that no stored evidence is reused.
                project.edit(f"After {attempt}.", files=project.size)
                for name, step in STEPS.items():
                    samples[name, project.size].append(measure(step, project))
    print("| Step | 500 files, s | 5,000 files, s | Wall ratio | Host CPU ratio |")
    print("|---|---|---|---|---|")
    for name in STEPS:
        (wall, cpu), (big_wall, big_cpu) = (
            map(statistics.median, zip(*samples[name, size], strict=True)) for size in SIZES
        )
        ratios = f"{big_wall / wall:.1f}x | {big_cpu / cpu:.1f}x"
        print(f"| {name} | {wall:.2f} | {big_wall:.2f} | {ratios} |")


if __name__ == "__main__":
    main()
