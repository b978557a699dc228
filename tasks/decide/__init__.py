"""Applies people's decisions to what the gates found."""
