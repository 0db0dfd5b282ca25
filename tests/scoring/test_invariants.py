import pytest

from stageblame.scoring.invariants import count, length, verbatim

SOURCE = {"message": 'Ann said "pay 40" on 3 May', "items": ["apples", "figs"], "total": 12.5}


@pytest.mark.parametrize(
    ("invariant", "source", "output", "why"),
    [
        (verbatim, SOURCE, {"who": ["Ann"], "said": '"pay 40"', "sums": [40.0, 12.5], "x": None}, None),
        (verbatim, SOURCE, {"who": ["Ann", "ann"]}, 'who has "ann", which is not in the input'),
        (verbatim, SOURCE, {"sum": 41}, 'sum has "41", which is not in the input'),
        (verbatim, SOURCE, "message", 'the output has "message", which is not in the input'),
        (verbatim, SOURCE, "applesfigs", 'the output has "applesfigs", which is not in the input'),
        (count, [1, 2], [3, 4], None),
        (count, [1, 2], None, None),
        (count, [1, 2], [1, 2, 2], "the output has 3 items, and its source only 2"),
        (count, "a\n\nb\n", [1, 2, 3], "the output has 3 items, and its source only 2"),
        (count, 1, {"a": 1, "b": 2}, "the output has 2 items, and its source only 1"),
        (length, SOURCE, {"summary": "Ann says to pay", "items": ["apples"]}, None),
        (length, SOURCE, {"items": ["apples", "dried"]}, "items has 5 characters, and its source only 4"),
        (length, "short", {"a": ["longer"]}, "a has 6 characters, and its source only 5"),
        (length, {"a": None, "b": "text"}, {"a": "x"}, "a has 1 characters, and its source only 0"),
    ],
)
def test_an_invariant_holds_or_says_why_not(invariant, source, output, why):
    assert [reason for _, reason in invariant(source, output, "")] == ([why] if why else [])
