"""Measurements of patchgate. docs/benchmarks.md holds the figures and the method."""
