"""Runs a side's tests, and keeps the two full runs that several gates read."""

from patchgate.tasks.analysis.testrun.result import TestRun
from patchgate.tasks.analysis.testrun.run import Observer, run_tests
from patchgate.tasks.analysis.testrun.shared import base_suite, candidate_suite

__all__ = ["Observer", "TestRun", "base_suite", "candidate_suite", "run_tests"]
