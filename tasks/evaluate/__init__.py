"""Tells a real change in an agent's answers from model noise."""
