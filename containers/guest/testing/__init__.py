"""Runs a project's tests, and reports what passed, what was loaded and what was executed."""
