"""Reduces source files to their symbols, so that the host need not parse them."""
