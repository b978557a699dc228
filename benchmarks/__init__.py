"""Measurements of patchgate. docs/project/benchmarks.md holds the figures and the method."""
