"""What the gates share to show a difference to a reader, and to confirm it with a script."""
