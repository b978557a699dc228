"""Edits of known quality to a project's own files, for calibration. Nothing here runs them."""
