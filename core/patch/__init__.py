"""Trees of files, the patches between them, and the reading of patch files."""
