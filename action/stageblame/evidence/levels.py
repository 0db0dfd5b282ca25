"""The thresholds of the gate."""

FLIP = 0.25
"""A case flips when its score moves by this much."""

RELIABLE_DRAWS = 8
"""A case reliably breaks when it does so in this many fresh draws, with no exception."""

TOLERATED_DROP = 0.05
"""A run that cannot rule out a drop of this size is inconclusive."""

TOLERATED_UNSCORED = 0.05

LOOKS = {1: 0.05, 3: 0.05, 8: 0.9}
"""The draws of a flipped case at each look, and the part of alpha that the look spends."""


def flips(difference: float) -> bool:
    return abs(difference) >= FLIP - 1e-9


def breaks(difference: float) -> bool:
    return difference < 0 and flips(difference)


def too_small(cases: int, tests: int, alpha: float) -> bool:
    """Whether even the loss of every case would fall short of significance."""
    return 0.5**cases * tests > alpha * max(LOOKS.values())


def falls_through(floor: float, base: float, head: float) -> bool:
    return head + 1e-9 < floor <= base + 1e-9
