"""Records, generates and mutates the calls that are made on both sides."""
