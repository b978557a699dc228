"""Runs a side's tests, and keeps the two full runs that several gates read."""

from .result import TestRun
from .run import Observer, run_tests
from .shared import base_suite, candidate_suite

__all__ = ["Observer", "TestRun", "base_suite", "candidate_suite", "run_tests"]
