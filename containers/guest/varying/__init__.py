"""Runs edited versions of a few tests, each in a fork of one warm test process."""
