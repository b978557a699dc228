"""Takes a judged change to a forge, one approved write at a time."""
