"""Decides whether the two sides did the same with a case, and if not, whether that blocks."""
