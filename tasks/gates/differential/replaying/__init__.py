"""Runs cases in one side's sandbox, and reads the answers into typed results."""
