"""The stages, as plain typed functions."""
