"""Compares applications at their boundary: requests, rows, command lines and the environment."""
