"""Runs the invariants and relations, in a process apart from the server."""
