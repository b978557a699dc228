"""Judges commits that were merged already, for `backtest` and for `calibrate --history`."""
