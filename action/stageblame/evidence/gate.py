"""What the numbers are enough to say."""

import math
from collections.abc import Collection, Mapping

from stageblame.evidence.intervals import difference_interval, skew_safe_p
from stageblame.evidence.levels import TOLERATED_DROP
from stageblame.evidence.signflip import Differences, Test, drop_p, family_p

_HOPELESS_P = {1: 0.3, 3: 0.1}


def significant_drops(tests: Mapping[Test, Differences], alpha: float, spend: float = 1.0) -> list[Test]:
    """The tests that show a drop, at the part `spend` of `alpha` over them all together.

    Sign flips assume symmetry, which many small losses against a few large gains would break.
    So the interval, which assumes none, has to agree.
    """
    corrected = family_p(tests, alpha)
    return [
        test
        for test, p in corrected.items()
        if p <= alpha * spend and skew_safe_p(list(tests[test].values())) <= alpha
    ]


def significant_rises(tests: Mapping[Test, Differences], alpha: float) -> list[Test]:
    mirrored = {test: {unit: -moved for unit, moved in by_unit.items()} for test, by_unit in tests.items()}
    return significant_drops(mirrored, alpha)


def could_show_a_drop(losses: int, alpha: float) -> bool:
    return 0.5**losses <= alpha


def worth_redrawing(differences: Differences, draws: int, alpha: float) -> bool:
    """Whether more draws of the flipped cases could still show a drop. Stopping never adds a false block."""
    losses = sum(difference < 0 for difference in differences.values())
    return could_show_a_drop(losses, alpha) and drop_p(differences) <= _HOPELESS_P[draws]


def allows_large_drop(differences: Collection[float]) -> bool:
    return difference_interval(differences)[0] <= -TOLERATED_DROP


def cases_to_settle(differences: Collection[float]) -> int | None:
    """How many cases like these would either rule out a large drop or show a drop."""
    for step in range(1, 32):
        scale = 1.2**step
        low, high = difference_interval(differences, scale)
        if low > -TOLERATED_DROP or (high < 0 and sum(differences) / len(differences) <= -TOLERATED_DROP):
            return math.ceil(len(differences) * scale / 10) * 10
    return None
