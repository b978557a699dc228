"""What several gates share. No gate imports another."""
