"""Paired statistics, shares and the gate: pure functions of numbers."""
