from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stageblame.config.schema import Metric
from stageblame.datasets.case import Case
from stageblame.errors import InputError
from stageblame.scoring.labels import category_of, check_labels
from stageblame.scoring.metrics import accuracy, exact, f1, recall


@pytest.mark.parametrize(
    ("output", "expect", "why"),
    [
        ({"a": 1, "b": 2}, {"a": 1.0}, None),
        ({"a": {"b": [{"c": 1, "d": 2}], "e": 3}}, {"a": {"b": [{"c": 1}]}}, None),
        ({"a": {"b": 2}}, {"a": {"b": 1}}, "a.b is 2, expected 1"),
        ({"a": True}, {"a": 1}, "a is true, expected 1"),
        ({"a": [0]}, {"a": [False]}, "a is 0, expected false"),
        ({"a": "1"}, {"a": 1}, 'a is "1", expected 1'),
        ({}, {"a": None}, "a is missing, expected null"),
        ([2, 1], [1, 2], "the output is 2, expected 1"),
        ([1, 2], [1], "the output is [1, 2], expected [1]"),
        ("a ", "a", 'the output is "a ", expected "a"'),
        ("a", {"a": 1}, 'the output is "a", expected {"a": 1}'),
        ({"a": 0.6}, {"a_min": 0.6, "a_max": 0.6}, None),
        ({"a": 0.5}, {"a_min": 0.6}, "a is 0.5, expected at least 0.6"),
        ({"a": 3}, {"a_max": 2}, "a is 3, expected at most 2"),
        ({"a": True}, {"a_min": 0}, "a is true, expected at least 0"),
        ({"a": float("nan")}, {"a_min": 0}, "a is NaN, expected at least 0"),
        ({}, {"a_min": 0}, "a is missing, expected at least 0"),
        ({"price": 9, "price_min": 4}, {"price_min": 5}, "price_min is 4, expected 5"),
    ],
)
def test_exact_compares_what_the_label_names_and_says_why_it_fails(output, expect, why):
    grade = exact(None, output, expect)
    assert (grade.value, grade.why) == (float(why is None), why)


@pytest.mark.parametrize(
    ("field", "output", "expect", "value"),
    [
        ("a", {"a": 1, "b": 1}, {"a": 1, "b": 2}, 1),
        ("a", {"a": 1}, 1, 1),
        ("a.b", {"a": {"b": None}}, {"a": {"b": None}}, 1),
        ("a.b", {"a": {}}, {"a": {"b": None}}, 0),
        ("a[].b", {"a": [{"b": 1}, {"b": 2}]}, [1, 2], 1),
        ("length(a)", {"a": 5}, 1, 0),
    ],
)
def test_a_field_narrows_both_output_and_label(field, output, expect, value):
    assert exact(field, output, expect).value == value


def test_accuracy_records_the_category_that_was_chosen():
    grade = accuracy("category", {"category": "renewal"}, {"category": "billing"})
    assert (grade.value, grade.got, grade.field) == (0, "renewal", "category")


def test_accuracy_holds_the_output_to_the_rest_of_the_label_too():
    grade = accuracy("category", {"category": "a", "sure": 0.5}, {"category": "a", "sure_min": 0.6})
    assert (grade.value, grade.got, grade.field) == (0, "a", "sure")


@pytest.mark.parametrize(
    ("metric", "expect", "category"),
    [
        (Metric(type="accuracy", field="kind"), {"kind": "a", "other": 1}, "a"),
        (Metric(type="accuracy", field="kind"), "a", "a"),
        (Metric(type="accuracy"), {"kind": True, "sure_min": 0.5}, "true"),
        (Metric(type="accuracy"), {"kind": "a", "other": 1}, None),
        (Metric(type="accuracy"), None, None),
        (Metric(type="exact"), "a", None),
    ],
)
def test_a_case_belongs_to_the_category_of_its_label(metric, expect, category):
    assert category_of(metric, expect) == category


@pytest.mark.parametrize(
    ("output", "expect", "scores"),
    [
        (["b", "a", "x"], ["a", "b", "c", "d"], (4 / 7, 2 / 3, 1 / 2)),
        (["a", "a"], ["a"], (2 / 3, 1 / 2, 1)),
        ([True], [1], (0, 0, 0)),
        ([], [], (1, 1, 1)),
        (["a"], [], (0, 0, 1)),
        ([], ["a"], (0, 0, 0)),
        ("a", ["a"], (0, 0, 0)),
        ({"a": 1, "b": 0, "other": 1}, {"a": 1, "b": 2}, (1 / 2, 1 / 2, 1 / 2)),
        ({"a": 1, "b": None}, {"a": 1, "b": 2}, (2 / 3, 1, 1 / 2)),
        ({"a": 1, "b": 2}, {"a": 1, "b": None}, (2 / 3, 1 / 2, 1)),
        ({"a": 0, "b": None}, {"a": 1, "b": None}, (0, 0, 0)),
        ({"a": [1, 2], "n": 3}, {"a": [2], "n_max": 3}, (4 / 5, 2 / 3, 1)),
    ],
)
def test_f1_counts_fields_and_list_items(output, expect, scores):
    grade = f1(None, output, expect)
    assert (grade.value, grade.parts["precision"], grade.parts["recall"]) == pytest.approx(scores)


def test_f1_says_what_is_lacking_and_what_is_extra():
    grade = f1(None, {"names": ["Ann", "Cy"]}, {"names": ["Ann", "Bo"]})
    assert (grade.why, grade.field) == ('names lacks "Bo"; names has the extra "Cy"', "names")


ITEMS = st.lists(st.dictionaries(st.sampled_from("ab"), st.sampled_from("xy")), min_size=4, max_size=4)


@settings(deadline=None, derandomize=True, database=None)
@given(ITEMS, ITEMS)
def test_list_items_are_paired_as_well_as_any_order_allows(output, expect):
    best = max(
        sum(label.items() <= item.items() for label, item in zip(expect, order, strict=True))
        for order in permutations(output)
    )
    assert recall(None, output, expect).value == best / 4


@pytest.mark.parametrize("expect", [{"category": "a"}, 42, ["a"]])
def test_a_label_that_plain_text_can_never_match_is_refused(expect):
    with pytest.raises(InputError, match="give the stage a `contract`"):
        check_labels(Metric(type="exact"), [(Case("a", 1), expect)], "set.jsonl", plain_text=True)


def test_recall_ignores_extra_items():
    assert recall(None, ["a", "x", "y"], ["a", "b"]).value == 0.5


def test_recall_finds_whole_phrases_in_text():
    grade = recall(None, "Invoice 12 is with Anna (請求書).", ["Invoice 12", "請求", "Ann", "1"])
    assert (grade.value, grade.why) == (0.5, 'the output lacks "Ann"; the output lacks "1"')


@pytest.mark.parametrize(
    ("metric", "expect", "words"),
    [
        (Metric(type="exact"), {}, "cannot fail"),
        (Metric(type="f1", field="a"), {"a": {}}, "cannot fail"),
        (Metric(type="recall"), {"names": [], "date": None}, "cannot fail"),
        (Metric(type="accuracy", field="category"), {"catgory": "a"}, "Change `catgory` to `category`"),
        (Metric(type="accuracy", floor=0.5), {"a": 1, "b": 2}, "Give the metric a `field`"),
        (Metric(type="exact"), {"sure_min": "0,6"}, "the bound `sure_min` is the text"),
    ],
)
def test_a_label_that_cannot_tell_outputs_apart_is_refused(metric, expect, words):
    unlabelled, case = Case("a", 1), Case("b", 1, line=4)
    with pytest.raises(InputError, match=f"set.jsonl:4: in case `b`, .*{words}"):
        check_labels(metric, [(unlabelled, None), (case, expect)], "set.jsonl")
