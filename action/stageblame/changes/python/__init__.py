"""What a Python function depends on, read from its source without running it."""
