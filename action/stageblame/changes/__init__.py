"""Revisions, what a stage depends on, and what a diff touches."""
