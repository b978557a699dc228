"""Runs a witness's script in a new interpreter, and confirms that it tells the sides apart."""

import re
from collections import Counter
from concurrent.futures import Executor
from functools import cached_property
from typing import NamedTuple

from patchgate.containers.protocol.replay import ROOT_VARIABLE, GetTreePath, RunScript
from patchgate.containers.protocol.workspace import ResetTree
from patchgate.core.models.evidence import Witness
from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.testrun.run import encode_overlay
from patchgate.tasks.context.gate_context import GateContext, Side

SCRIPT_SECONDS = 40
# Seed 0 is the usual one, and the base's twin has seed 1.
FIRST_SPARE_HASH_SEED = 2
# The base must agree with itself under this many more hash seeds, if that is in doubt. A set of two
# has its usual order half of the time, and one search may try hundreds of scripts.
STEADINESS_SEEDS = 16
SEEDS_FOR_A_TEST = 3
"""The same for a script that runs a test, which is slow, and has had no twin in another process."""
NUMBER_OR_DIGEST = re.compile(r"[\da-f]{8,}|\d+")
READS_FILE_METADATA = re.compile(rb"\b(st_([amc]time|ino|dev)|get[amc]time)")


class ScriptRun(NamedTuple):
    stdout: str
    exit: int | None
    timed_out: bool


def run_script(side: Side, script: str, guarded: bool, hash_seed: int = 0) -> ScriptRun:
    """A guarded script cannot write, connect or spawn. Any other runs in the project's tree."""
    request = RunScript(script=script, hash_seed=hash_seed, seconds=SCRIPT_SECONDS, guarded=guarded)
    return ScriptRun(**side.call(request, timeout=SCRIPT_SECONDS + 30))


def reset_tree(side: Side, overlay: Changes) -> None:
    """Put these files over the side's own, until its tree is next made fresh."""
    side.call(ResetTree(overlay=encode_overlay(overlay)))


def run_witness(side: Side, witness: Witness) -> str:
    """Return what the witness's script prints on this side."""
    return run_script(side, witness.script, guarded=not witness.in_project).stdout


def count_seeds(was: object, now: object, usual: int) -> int:
    """Two values with the same parts in another order may well come from a set."""
    return STEADINESS_SEEDS if is_reordered(was, now) else usual


def is_reordered(was: object, now: object) -> bool:
    return was != now and Counter(str(was)) == Counter(str(now))


class Confirmer:
    """Checks a script as a reader would: on the code as written, with nothing else loaded."""

    def __init__(self, context: GateContext, threads: Executor) -> None:
        self._context = context
        self._threads = threads
        self.scripts_that_show_the_sandbox: set[str] = set()
        """These were not confirmed, since the patch has no part in what they show."""

    def confirm(self, script: str, more_seeds: int = 0, guarded: bool = True) -> str | None:
        """Return what the script prints on the base, or None if it shows no difference.

        It shows one if it succeeds on the base and prints something else on the candidate. The
        base must also print the same under `more_seeds` further hash seeds.
        """
        base, candidate = self._context.base, self._context.candidate
        on_candidate = self._threads.submit(run_script, candidate, script, guarded)
        was = run_script(base, script, guarded)
        now = on_candidate.result()
        if now.stdout == was.stdout or was.exit != 0:
            return None
        may_see_folder = (not guarded or ROOT_VARIABLE in script) and self._have_other_folders()
        may_see_sandbox = may_see_folder or self._may_show_file_metadata(was.stdout, now.stdout)
        if may_see_sandbox and self._is_due_to_the_sandbox(script, guarded, was, now):
            self.scripts_that_show_the_sandbox.add(script)
            return None
        seeds = range(FIRST_SPARE_HASH_SEED, FIRST_SPARE_HASH_SEED + more_seeds)
        is_steady = all(run_script(base, script, guarded, seed) == was for seed in seeds)
        return was.stdout if is_steady else None

    def _have_other_folders(self) -> bool:
        """Without isolation, the two trees lie in different folders.

        A test may show that in ways which no mask can follow, as when it wraps a traceback's lines.
        """
        return self._context.base.call(GetTreePath()) != self._context.candidate.call(GetTreePath())

    def _may_show_file_metadata(self, was: str, now: str) -> bool:
        """Each sandbox has its own file times, which code may put into a digest or a date."""
        return bool(_find_other_numbers(was, now)) and self._reads_file_metadata

    @cached_property
    def _reads_file_metadata(self) -> bool:
        base = self._context.base
        sources = (base.tree[path].data for path in base.layout.sources())
        return any(map(READS_FILE_METADATA.search, sources))

    def _is_due_to_the_sandbox(
        self, script: str, guarded: bool, was: ScriptRun, now: ScriptRun
    ) -> bool:
        """Tell whether the candidate's sandbox differs alike with the base's files in it."""
        base, candidate = self._context.base, self._context.candidate
        if (
            base.environment.key != candidate.environment.key
            or base.build().output is None
            or base.build().output != candidate.build().output
        ):
            return False
        reset_tree(candidate, candidate.tree.changes_to(base.tree))
        without_patch = run_script(candidate, script, guarded)
        reset_tree(candidate, {})
        changed = _find_other_numbers(was.stdout, now.stdout)
        changed_anyway = _find_other_numbers(was.stdout, without_patch.stdout)
        is_as_long = len(without_patch.stdout) == len(now.stdout)  # Otherwise the unit may be new.
        return without_patch == now or (is_as_long and bool(changed) and changed <= changed_anyway)


def _find_other_numbers(was: str, now: str) -> set[int]:
    """Return which of the texts' numbers differ, or nothing if they differ elsewhere too."""
    if NUMBER_OR_DIGEST.split(was) != NUMBER_OR_DIGEST.split(now):
        return set()
    pairs = zip(NUMBER_OR_DIGEST.findall(was), NUMBER_OR_DIGEST.findall(now), strict=True)
    return {position for position, (old, new) in enumerate(pairs) if old != new}
