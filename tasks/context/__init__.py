"""What a gate is given: the patch, the settings, and a sandbox for each side."""
