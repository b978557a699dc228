"""Confirms a difference by running its script on both sides, in new interpreters."""

from concurrent.futures import Executor
from typing import Any

from patchgate.core.models.evidence import Witness
from patchgate.tasks.analysis.witness.frameworks import set_up_source
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.differential.judge import Difference
from patchgate.tasks.gates.differential.script import Script

SCRIPT_SECONDS = 40


def run_script(side: Side, script: str, guarded: bool, hash_seed: int = 0) -> dict[str, Any]:
    return side.call(
        "replay.session.run_script",
        timeout=SCRIPT_SECONDS + 30,
        script=script,
        hash_seed=hash_seed,
        seconds=SCRIPT_SECONDS,
        guarded=guarded,
    )


def printed_by(side: Side, witness: Witness) -> str:
    return run_script(side, witness.script, guarded=not witness.in_project)["stdout"]


class Confirmer:
    def __init__(
        self, context: GateContext, packages: set[str], threads: Executor, aliases: str = ""
    ) -> None:
        self._aliases = aliases
        self._context = context
        self._packages = packages
        self._threads = threads

    def confirmed(self, difference: Difference, origin: str, wary: bool) -> Witness | None:
        """`wary` tries more hash seeds, for code that has been seen to vary on the base."""
        set_up = f"{set_up_source(self._context)}\n{self._aliases}".strip("\n")
        script = Script(difference, self._packages, set_up)
        variants = script.variants()
        reads_pins = any(
            "pinned" in s for side in (difference.was, difference.now) for s in side["steps"]
        )
        for text in variants[reads_pins:]:
            if (expected := self.output_if_telling(text, 6 * wary)) is not None:
                return Witness(**vars(script.told), script=text, expected=expected, origin=origin)
        return None

    def output_if_telling(self, script: str, more_seeds: int, guarded: bool = True) -> str | None:
        """What the script prints on the base, if that is steady and the candidate's differs."""

        def run(side: Side, hash_seed: int) -> dict[str, Any]:
            return run_script(side, script, guarded, hash_seed)

        on_candidate = self._threads.submit(run, self._context.candidate, 0)
        was = run(self._context.base, 0)
        if on_candidate.result()["stdout"] == was["stdout"] or was["exit"] != 0:
            return None
        steady = all(run(self._context.base, seed) == was for seed in range(2, 2 + more_seeds))
        return was["stdout"] if steady else None
