"""Records, generates and mutates the calls that are made on both sides.

`recipes.py` defines what an input is. docs/project/search.md explains how the parts fit together.
"""
