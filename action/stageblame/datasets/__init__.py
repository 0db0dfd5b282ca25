"""Fixture sets."""
