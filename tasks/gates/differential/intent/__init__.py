"""Tells a difference that the patch's own tests declare from one that nothing explains."""
