"""What to run next, given the evidence so far."""
