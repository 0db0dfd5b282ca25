"""What a label means to a metric, and whether the metric can score it."""

import re
from collections.abc import Iterable

from stageblame.config.schema import Metric
from stageblame.datasets.case import Case
from stageblame.errors import InputError
from stageblame.reading import BadValue, nearest
from stageblame.scoring.compare import BOUND_SUFFIXES
from stageblame.scoring.fields import MISSING, leaves, shown
from stageblame.scoring.metrics import LABEL_METRICS, category_field, category_name, label_for, recall
from stageblame.values import Json

_NUMBER_AS_TEXT = re.compile(r"\s*-?\d*[.,]?\d+\s*%?\s*")


def category_of(metric: Metric, expect: Json) -> str | None:
    if metric.type != "accuracy" or expect is None:
        return None
    label = label_for(category_field(metric.field, expect), expect)
    return None if label is MISSING or isinstance(label, dict) else category_name(label)


def check_labels(
    metric: Metric, expectations: Iterable[tuple[Case, Json]], path: str, *, plain_text: bool = False
) -> None:
    """Refuse a label that every output would pass, or none: either one hides a regression."""
    if metric.type not in LABEL_METRICS:
        return
    for case, expect in expectations:
        try:
            if expect is not None:
                _check(metric, expect, plain_text)
        except BadValue as error:
            raise InputError(path, case.line, f"in case `{case.id}`, {error.problem}", error.fix) from None


def _check(metric: Metric, expect: Json, plain_text: bool) -> None:
    if plain_text and not isinstance(expect, (str, list) if metric.type == "recall" else str):
        fix = "Write the label as text, or give the stage a `contract`, so that its reply is read as JSON"
        raise BadValue(f"the stage's plain text can never match the label {shown(expect)}", fix)
    label = label_for(metric.field, expect)
    if label is MISSING:
        typo = nearest(str(metric.field), expect)
        fix = f"Change `{typo}` to `{metric.field}`" if typo else "Add it, or leave the label out"
        raise BadValue(f"the label has no `{metric.field}`, which the metric `{metric.type}` compares", fix)
    if label == {} or (metric.type == "recall" and recall(None, MISSING, label).value == 1):
        problem = f"the label {shown(label)} asks for nothing, so the metric `{metric.type}` cannot fail"
        raise BadValue(problem, "Say what the output must hold, or leave the label out")
    if metric.floor is not None and category_of(metric, expect) is None:
        raise BadValue("it is unclear which key is the category for the floor", "Give the metric a `field`")
    for key, value in leaves(expect, ""):
        if key.endswith(BOUND_SUFFIXES) and isinstance(value, str) and _NUMBER_AS_TEXT.fullmatch(value):
            raise BadValue(f"the bound `{key}` is the text {shown(value)}", "Write a number such as 0.6")
