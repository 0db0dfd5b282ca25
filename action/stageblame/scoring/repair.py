"""Make an output say what its label says."""

from functools import reduce

from stageblame.config.schema import Metric
from stageblame.scoring.compare import Bound, first_mismatch, named_pairs
from stageblame.scoring.fields import MISSING
from stageblame.scoring.metrics import LABEL_METRICS
from stageblame.values import Json


class _OnlyDescribes(Exception):
    """The label is about the output, and is not a piece of one."""


def repaired(metric: Metric, output: Json, label: Json) -> Json:
    """The output with the label laid over it, or MISSING if the label cannot stand in for any of it."""
    if label in (None, {}):
        return MISSING
    if metric.field and not isinstance(label, dict):
        keys = metric.field.split(".")
        if not all(key.isidentifier() for key in keys):
            return MISSING
        label = reduce(lambda inner, key: {key: inner}, reversed(keys), label)
    try:
        return _overlay(label, output, may_add=metric.type in LABEL_METRICS)
    except _OnlyDescribes:
        return MISSING


def _overlay(label: Json, output: Json, *, may_add: bool) -> Json:
    if isinstance(label, Bound):
        return label.limit if first_mismatch(label, output) else output
    if isinstance(label, dict) and isinstance(output, dict):
        pairs = named_pairs(label, output)
        return output | {key: _overlay(want, have, may_add=may_add) for key, want, have in pairs}
    if output is MISSING:
        fits = may_add
    else:
        fits = None in (label, output) or all(
            isinstance(label, container) == isinstance(output, container) for container in (list, dict)
        )
    if not fits:
        raise _OnlyDescribes
    return label
