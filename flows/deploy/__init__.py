"""Puts batches and calibrations on a schedule: work pools, deployments and automations."""
