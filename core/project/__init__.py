"""What a project's files say about it, read without running any of them."""
