"""The fast statistics against their slow textbook definitions."""

import itertools
import math
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from stageblame.evidence import shapley
from stageblame.evidence.gate import cases_to_settle, significant_drops
from stageblame.evidence.intervals import difference_interval, score_interval, skew_safe_p
from stageblame.evidence.levels import too_small
from stageblame.evidence.signflip import drop_p, family_p
from stageblame.experiments.notebook import Pair, Unit
from stageblame.experiments.redraws import over_flipping_draws

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
twelfths = st.integers(-12, 12).map(lambda n: Fraction(n, 12))


def by_case(values):
    return {case: float(value) for case, value in enumerate(values)}


def flipped_sums(values):
    patterns = itertools.product((1, -1), repeat=len(values))
    return [sum(sign * value for sign, value in zip(signs, values, strict=True)) for signs in patterns]


@pytest.mark.parametrize(("broke", "fixed"), [(1, 0), (6, 0), (31, 3), (5, 9), (400, 350)])
def test_pass_fail_scores_get_exact_mcnemar(broke, fixed):
    differences = [-1] * broke + [1] * fixed + [0] * 50
    exact = stats.binomtest(fixed, broke + fixed, alternative="less").pvalue
    assert drop_p(by_case(differences)) == pytest.approx(exact)
    assert skew_safe_p(differences) == pytest.approx(exact, abs=0.015)


@seeded
@given(st.lists(twelfths, min_size=1, max_size=8))
def test_graded_p_is_the_share_of_sign_patterns_with_a_sum_as_low(values):
    sums = flipped_sums(values)
    assert drop_p(by_case(values)) == pytest.approx(sum(total <= sums[0] for total in sums) / len(sums))


def test_sampled_patterns_agree_with_the_exact_distribution():
    values = [-1] * 14 + [1] * 6 + [-0.5] * 10 + [0.5] * 8
    exact = sum(
        stats.binom.pmf(whole, 20, 0.5) * stats.binom.pmf(half, 18, 0.5)
        for whole in range(21)
        for half in range(19)
        if (2 * whole - 20) + (2 * half - 18) / 2 <= sum(values)
    )
    assert drop_p(by_case(values)) == pytest.approx(exact, abs=0.005)


@seeded
@given(st.lists(st.lists(twelfths, min_size=5, max_size=5), min_size=1, max_size=3))
def test_the_correction_is_step_down_min_p(tests):
    sums = [flipped_sums(test) for test in tests]
    ps = [[sum(other <= total for other in row) for total in row] for row in sums]
    order = sorted(range(len(tests)), key=lambda test: ps[test][0])
    expected, highest = {}, 0
    for rank, test in enumerate(order):
        as_low = sum(
            min(ps[other][pattern] for other in order[rank:]) <= ps[test][0] for pattern in range(32)
        )
        expected[test] = highest = max(highest, as_low / 32)
    assert family_p(dict(enumerate(map(by_case, tests))), alpha=0.02) == pytest.approx(expected)


def test_duplicates_and_tests_with_few_flips_cost_no_power():
    drop = by_case([-1] * 7)
    others = {f"small {n}": {("other set", n): -1.0} for n in range(5)}
    assert family_p({"drop": drop, "twin": drop, **others}, alpha=0.02)["drop"] == 1 / 128


def test_many_small_losses_are_no_drop_while_one_unseen_gain_could_outweigh_them():
    assert drop_p(by_case([-0.05] * 20)) < 0.001
    assert significant_drops({"graded": by_case([-0.05] * 20)}, alpha=0.02) == []
    assert significant_drops({"graded": by_case([-0.05] * 200)}, alpha=0.02) == ["graded"]


def test_no_flips_gives_the_exact_bound_and_never_a_width_of_zero():
    bound = 1 - 0.025 ** (1 / 20)
    assert difference_interval([0] * 20) == pytest.approx((-bound, bound), abs=0.01)


@pytest.mark.parametrize(("right", "n"), [(0, 20), (20, 20), (17, 20), (364, 400)])
def test_a_single_rate_gets_wilsons_interval(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert score_interval([1] * right + [0] * (n - right)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("law", [{-1: 0.05, 0: 0.95}, {-0.1: 0.9, 0.9: 0.1}, {-1: 0.3, 0: 0.5, 1: 0.2}])
def test_intervals_cover_the_true_mean_on_twenty_lopsided_cases(law):
    rng = random.Random(0)
    mean = sum(value * chance for value, chance in law.items())
    intervals = [difference_interval(rng.choices(list(law), law.values(), k=20)) for _ in range(150)]
    assert sum(low <= mean <= high for low, high in intervals) >= 0.93 * 150


def test_the_cases_that_would_settle_it_do_settle_it():
    needed = cases_to_settle([0] * 20)
    assert difference_interval([0] * needed)[0] > -0.05 > difference_interval([0] * (needed * 2 // 3))[0]


@pytest.mark.parametrize(
    ("cases", "sets", "expected"), [(5, 1, True), (6, 1, False), (6, 2, True), (8, 3, False)]
)
def test_a_set_is_too_small_when_losing_every_case_is_not_significant(cases, sets, expected):
    assert too_small(cases, sets, alpha=0.02) is expected


@pytest.mark.parametrize(("base", "head"), [(0.8, 1.0), (0.8, 0.0), (0.3, 0.6)])
def test_averaging_the_flipping_draws_is_unbiased(base, head):
    mean = 0
    for draws in itertools.product(itertools.product((0, 1), repeat=2), repeat=4):
        chance = math.prod((base if b else 1 - base) * (head if h else 1 - head) for b, h in draws)
        mean += chance * over_flipping_draws([Pair(Unit("c", ("k",)), *draw) for draw in draws]).difference
    assert mean == pytest.approx(head - base)


def test_shares_are_shapley_values():
    edits, rng = ("a", "b", "c", "d"), random.Random(1)
    score = {frozenset(mix): rng.random() for size in range(5) for mix in itertools.combinations(edits, size)}
    expected = {
        edit: sum(
            (score[mix | {edit}] - score[mix]) / (4 * math.comb(3, len(mix)))
            for mix in score
            if edit not in mix
        )
        for edit in edits
    }
    assert shapley.shares(shapley.weights(edits, "any"), score) == pytest.approx(expected)


def test_sampled_shares_sum_to_the_total_with_linearly_many_mixes():
    edits = tuple("abcdefgh")
    weights = shapley.weights(edits, seed="case-1")
    shares = shapley.shares(weights, {mix: float(not {"b", "g"} <= mix) for mix in weights})
    assert len(weights) == 2 * len(edits)
    assert {edit: share for edit, share in shares.items() if share} == {"b": -0.5, "g": -0.5}
