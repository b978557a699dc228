"""Labels, picking routes and quotes for a small warehouse."""
