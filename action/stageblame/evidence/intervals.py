"""95% intervals that hold on small sets, on skewed scores, and when no case differs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection
from statistics import NormalDist
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # slow to import, and pass/fail scores of one revision need none of it
    import numpy as np
    from numpy.typing import NDArray

_TAIL = 0.025
_SAMPLES = 8192


def wilson(successes: float, n: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(1 - _TAIL)
    centre = (successes + z * z / 2) / (n + z * z)
    margin = z * math.sqrt(successes * (n - successes) / n + z * z / 4) / (n + z * z)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def score_interval(scores: Collection[float]) -> tuple[float, float]:
    """For the mean of scores from 0 to 1."""
    if set(scores) <= {0, 1}:
        return wilson(sum(scores), len(scores))
    return _bounds(scores, lowest=0.0)


def difference_interval(differences: Collection[float], scale: float = 1.0) -> tuple[float, float]:
    """For the mean of differences from -1 to 1, on a set `scale` times as large and otherwise alike."""
    return _bounds(differences, lowest=-1.0, scale=scale)


def skew_safe_p(differences: Collection[float]) -> float:
    """The p of a drop that the interval implies. It assumes no symmetry, and is McNemar's for pass/fail."""
    means, unseen = _plausible_means(differences, 1.0)
    return float((means + unseen >= 0).mean())


def _bounds(values: Collection[float], lowest: float, scale: float = 1.0) -> tuple[float, float]:
    import numpy as np

    means, unseen = _plausible_means(values, scale)
    return float(np.quantile(means + lowest * unseen, _TAIL)), float(np.quantile(means + unseen, 1 - _TAIL))


def _plausible_means(
    values: Collection[float], scale: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Gaffke's (2005) bound: weigh the values at random, along with one unseen case at the far extreme.

    Returns the weighted sums of the values, and the unseen case's weights. It departs from the paper
    by pooling values within a point of each other, so that its cost does not grow with the set.
    """
    import numpy as np

    pools: defaultdict[int, list[float]] = defaultdict(list)
    for value in values:
        pools[round(value * 100)].append(value)
    ordered = [pool for _, pool in sorted(pools.items())]
    weights = np.random.default_rng(0).dirichlet([*(len(pool) * scale for pool in ordered), 1], _SAMPLES)
    return weights[:, :-1] @ np.array([sum(pool) / len(pool) for pool in ordered]), weights[:, -1]
