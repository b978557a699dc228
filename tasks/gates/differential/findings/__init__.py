"""Turns what the comparison saw into findings, gaps and the gate's summary."""
