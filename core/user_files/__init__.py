"""Reads the files that people type, and writes those that they ask for."""
