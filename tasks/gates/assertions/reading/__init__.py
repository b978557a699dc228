"""Reduces tests to what they check, by following their syntax trees. Nothing is run."""
