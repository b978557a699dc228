"""Observers of a test run: they record the calls that tests make into the project."""
