"""Shows a difference to a reader, and confirms it with a script."""
