"""Matches the base's checks with the candidate's, and names what was lost."""
