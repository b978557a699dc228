"""Looks for cases on which the sides differ, counts the evidence, and shrinks what it finds."""
