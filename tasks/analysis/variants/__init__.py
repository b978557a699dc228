"""Makes variants of a test: small edits to its source, and to that of its fixtures and helpers."""
