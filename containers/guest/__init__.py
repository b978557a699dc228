"""Runs inside a sandbox under the project's Python, 3.9 up; imports no other patchgate code."""
