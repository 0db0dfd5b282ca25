import functools

import pytest

from stageblame.config.schema import Metric
from stageblame.evidence.levels import RELIABLE_DRAWS
from stageblame.experiments.attribution import where_doubt_begins
from stageblame.experiments.replay import FIRST_DRAWS, Tally
from stageblame.scoring.fields import MISSING
from stageblame.scoring.repair import repaired
from stageblame.scoring.rubric import score_of


@pytest.mark.parametrize(
    ("grades", "judge", "suspects"),
    [
        ((5, 1, 1, 1), 1, "b"),
        ((5, 2, 1, 1), 1, "b"),  # noise makes a later stage the very lowest
        ((5, 1, 5, 5), 1, "b"),  # later stages overlook it
        ((3, 1, 1, 1), 1, "b"),  # a modest stage before the fault
        ((5, 5, 3, 3), 2, "c"),
        ((5, 4, 5, 5), 1, ""),  # noise among overconfident stages
        ((5, 1, 5, 1), 1, "bd"),
        ((5, None, 1, 1), 1, "bc"),
        ((None, 5, 1, None), 1, "c"),
        ((5, 1, None, 1), 1, "b"),
        ((None, None, None, None), 1, ""),
    ],
)
def test_self_grades_point_at_where_the_doubt_begins(grades, judge, suspects):
    scores = dict(zip("abcd", map(score_of, grades), strict=True))
    assert where_doubt_begins(scores, score_of(judge)) == list(suspects)


@pytest.mark.parametrize(
    ("metric", "output", "label", "result"),
    [
        (
            {"type": "exact"},
            {"a": 1, "b": {"c": 2, "d": 3}},
            {"b": {"c": 9}},
            {"a": 1, "b": {"c": 9, "d": 3}},
        ),
        ({"type": "f1"}, {"a": 1}, {"dropped": [2]}, {"a": 1, "dropped": [2]}),
        ({"type": "exact"}, {"a": None}, {"a": [1]}, {"a": [1]}),
        ({"type": "exact"}, {"p": 0.2, "q": 0.9}, {"p_min": 0.6, "q_min": 0.6}, {"p": 0.6, "q": 0.9}),
        ({"type": "accuracy", "field": "a.b"}, {"a": {"b": "x"}, "c": 1}, "y", {"a": {"b": "y"}, "c": 1}),
        ({"type": "exact", "field": "a[0]"}, {"a": ["x"]}, "y", MISSING),
        ({"type": "recall"}, "A reply.", ["refund"], MISSING),
        ({"type": "rubric"}, "A reply.", "A better one.", "A better one."),
        ({"type": "rubric"}, {"reply": "Hello."}, {"mentions": "the refund"}, MISSING),
        ({"type": "rubric"}, "A reply.", {}, MISSING),
    ],
)
def test_a_label_repairs_an_output_only_where_it_is_a_piece_of_one(metric, output, label, result):
    assert repaired(Metric(**metric), output, label) == result


def chance_of_blame(changed, control):
    """Exactly, for a stage whose change and whose control recover the run at these rates."""

    @functools.cache
    def onward(tally):
        if tally.draws >= FIRST_DRAWS and (tally.verdict != "unsure" or tally.draws == RELIABLE_DRAWS):
            return float(tally.verdict == "at fault")
        return sum(
            (changed if a else 1 - changed)
            * (control if b else 1 - control)
            * onward(Tally(tally.draws + 1, tally.changed + a, tally.control + b))
            for a in (0, 1)
            for b in (0, 1)
        )

    return onward(Tally(0, 0, 0))


def test_luck_seldom_convicts_a_stage_at_any_level_of_noise_and_a_real_repair_mostly_does():
    assert max(chance_of_blame(rate / 100, rate / 100) for rate in range(101)) < 0.05
    assert chance_of_blame(0.9, 0.1) > 0.93
