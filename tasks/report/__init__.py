"""Builds a candidate's report, and writes it in each format."""
