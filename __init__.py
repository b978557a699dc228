"""Decides whether a coding agent's patch may merge when a green suite is not enough."""
