"""One-sided sign-flip tests of paired differences, singly and as a family."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias, TypeVar

if TYPE_CHECKING:  # slow to import, and needed only once some case differs
    import numpy as np
    from numpy.typing import NDArray

Differences: TypeAlias = Mapping[Hashable, float]
"""Head minus base, by independent unit. Tests that name the same unit flip it together."""

Test = TypeVar("Test", bound=Hashable)

_PATTERNS_AT_ONCE = 2048
_GRID = 2**20


def drop_p(differences: Differences) -> float:
    """The chance of a sum this low if each sign were a coin toss: exact McNemar for pass/fail."""
    moved = [difference for difference in differences.values() if difference]
    if not moved:
        return 1.0
    if len({abs(difference) for difference in moved}) == 1:
        from scipy.special import bdtr

        return float(bdtr(sum(difference > 0 for difference in moved), len(moved), 0.5))
    return family_p({None: differences}, alpha=0.02)[None]


def family_p(tests: Mapping[Test, Differences], alpha: float) -> dict[Test, float]:
    """Each test's p, corrected for them all by Westfall and Young's (1993) step-down min-p.

    Flipping a unit in every test at once keeps the tests' correlation, and a test with too few flips
    to reach a small p costs the others nothing. `alpha` only sets how finely p is resolved.
    """
    moving = [test for test, differences in tests.items() if any(differences.values())]
    corrected = dict.fromkeys(tests, 1.0)
    if not moving:
        return corrected
    import numpy as np

    sums = _flipped_sums([tests[test] for test in moving], patterns=max(2**14, int(300 / alpha)))
    ranks = np.stack([np.searchsorted(np.sort(row), row, side="right") for row in sums])
    order = np.argsort(ranks[:, 0], kind="stable")
    least_of_the_rest = np.minimum.accumulate(ranks[order[::-1]])[::-1]
    stepwise = (least_of_the_rest <= ranks[order, :1]).mean(axis=1)
    for index, p in zip(order, np.maximum.accumulate(stepwise), strict=True):
        corrected[moving[index]] = float(p)
    return corrected


def _flipped_sums(tests: list[Differences], patterns: int) -> NDArray[np.float64]:
    """A row for each test, and a column for each pattern of signs. The first is the observed one."""
    import numpy as np

    units = list(dict.fromkeys(unit for test in tests for unit, moved in test.items() if moved))
    table = np.array([[test.get(unit, 0.0) for unit in units] for test in tests])
    # On a grid the sums are exact, so ties are seen as ties. Thirds, fifths and sevenths lie on it.
    table = np.rint(table * _GRID * 105)
    # Not `@`: for so few rows, the threads of BLAS burn more CPU than the sums do.
    flipped = [np.einsum("tu,pu->tp", table, bits.astype(float)) for bits in _patterns(len(units), patterns)]
    sums: NDArray[np.float64] = table.sum(axis=1, keepdims=True) - 2 * np.hstack(flipped)
    return sums


def _patterns(units: int, wanted: int) -> Iterator[NDArray[np.integer]]:
    """Every pattern if they are few, and otherwise the observed one with a seeded sample."""
    import numpy as np

    if 2**units <= wanted:
        yield (np.arange(2**units)[:, None] >> np.arange(units)) & 1
        return
    yield np.zeros((1, units), dtype=np.uint8)
    random = np.random.default_rng(0)
    for _ in range(wanted // _PATTERNS_AT_ONCE):
        packed = random.integers(0, 256, (_PATTERNS_AT_ONCE, (units + 7) // 8), dtype=np.uint8)
        yield np.unpackbits(packed, axis=1, count=units)
