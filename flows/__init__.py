"""Prefect flows, and the one place where stages become Prefect tasks."""
