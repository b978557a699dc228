"""Writes a difference as a few words for the report, and as a script that shows it."""
