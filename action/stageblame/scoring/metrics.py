"""The metrics that need only the output and its label."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from stageblame.scoring.compare import Mismatch, first_mismatch, is_bound
from stageblame.scoring.fields import MISSING, pick, shortened
from stageblame.scoring.grade import Grade
from stageblame.scoring.overlap import Overlap
from stageblame.values import Json, as_text

_REASONS_SHOWN = 3


def label_for(field: str | None, expect: Json) -> Json:
    """A label is either shaped like the output, or the bare value of the field."""
    return pick(field, expect) if isinstance(expect, dict) else expect


def category_field(field: str | None, expect: Json) -> str | None:
    """With no `field`, a label that has one key besides its bounds leaves no doubt."""
    if field is None and isinstance(expect, dict):
        keys = [key for key, value in expect.items() if not is_bound(key, value)]
        return keys[0] if len(keys) == 1 and not isinstance(expect[keys[0]], dict) else None
    return field


def exact(field: str | None, output: Json, expect: Json) -> Grade:
    return _all_or_nothing(first_mismatch(label_for(field, expect), pick(field, output), field or ""))


def accuracy(field: str | None, output: Json, expect: Json) -> Grade:
    grade = exact(None if isinstance(expect, dict) else field, output, expect)
    chosen = pick(category_field(field, expect), output)
    return grade if chosen is MISSING else replace(grade, got=category_name(chosen))


def f1(field: str | None, output: Json, expect: Json) -> Grade:
    overlap = Overlap()
    overlap.add(label_for(field, expect), pick(field, output), field or "")
    grade = _partial(overlap.f1, overlap.missed + overlap.extra)
    return replace(grade, parts={"precision": overlap.precision, "recall": overlap.recall})


def recall(field: str | None, output: Json, expect: Json) -> Grade:
    expected, got, overlap = label_for(field, expect), pick(field, output), Overlap()
    if isinstance(expected, list) and isinstance(got, str):
        overlap.add_phrases(expected, got, field or "")
    else:
        overlap.add(expected, got, field or "")
    return _partial(overlap.recall, overlap.missed)


LABEL_METRICS: Mapping[str, Callable[[str | None, Json, Json], Grade]] = {
    "exact": exact,
    "accuracy": accuracy,
    "f1": f1,
    "recall": recall,
}


def category_name(value: Json) -> str:
    return shortened(as_text(value), 200)


def _all_or_nothing(mismatch: Mismatch | None) -> Grade:
    return Grade(1.0) if mismatch is None else Grade(0.0, mismatch.why, mismatch.path or None)


def _partial(value: float, faults: list[tuple[str, str]]) -> Grade:
    if not faults:
        return Grade(value)
    reasons = list(dict.fromkeys(why for _, why in faults))
    if len(reasons) > _REASONS_SHOWN:
        reasons[_REASONS_SHOWN:] = [f"and {len(reasons) - _REASONS_SHOWN} more"]
    return Grade(value, "; ".join(reasons), faults[0][0] or None)
