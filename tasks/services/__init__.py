"""Calls to the operator's own programs and model endpoints."""
