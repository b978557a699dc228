"""Replays generated calls against one side, and reports what each did."""
