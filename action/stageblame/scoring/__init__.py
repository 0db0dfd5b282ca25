"""Contracts, metrics, invariants and the judge."""
