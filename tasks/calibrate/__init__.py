"""Watches the gates at work on patches whose quality is known."""
