"""Runs a program on fixtures. It is told the inputs alone, and never what to expect."""
