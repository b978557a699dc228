"""Compares calls that cannot be replayed, by watching the base's tests run on both sides."""
