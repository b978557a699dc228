"""Follows CI jobs, hooks and commands to the files that define them."""
