"""Runs a side's tests, and keeps the two full runs that several gates read.

`run.run_tests` makes one run and returns a `result.TestRun`; `command` chooses its runner. A gate
rarely needs its own run: `shared` runs the base's suite once for all candidates, and each
candidate's suite once for all gates.

A run also carries the proof that it can be trusted. It includes a *canary*, an extra test that must
fail, so that hidden failures show. And it reports the hash of every project file that it imported,
so that `proof` can tell if an installed copy ran in place of the patch.
"""

from patchgate.tasks.analysis.testrun.result import TestRun
from patchgate.tasks.analysis.testrun.run import Observer, run_tests
from patchgate.tasks.analysis.testrun.shared import get_base_suite, get_candidate_suite

__all__ = ["Observer", "TestRun", "get_base_suite", "get_candidate_suite", "run_tests"]
