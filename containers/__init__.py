"""Environments, and the sandboxes that project code runs in."""
