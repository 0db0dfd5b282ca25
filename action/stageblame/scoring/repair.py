"""Make an output say what its label says."""

from collections.abc import Iterator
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
    if (label := _in_place(metric, label)) is MISSING:
        return MISSING
    try:
        return _overlay(label, output, may_add=metric.type in LABEL_METRICS)
    except _OnlyDescribes:
        return MISSING


def unlabelled(metric: Metric, output: Json, label: Json) -> Iterator[tuple[str, Json]]:
    """The keys that a repair leaves as they are, by their dotted names, with their values."""
    if repaired(metric, output, label) is not MISSING:
        yield from _left_out(_in_place(metric, label), output, "")


def _in_place(metric: Metric, label: Json) -> Json:
    """A label for the metric's field alone goes under that field."""
    if label in (None, {}):
        return MISSING
    if not metric.field or isinstance(label, dict):
        return label
    keys = metric.field.split(".")
    if not all(key.isidentifier() for key in keys):
        return MISSING
    return reduce(lambda inner, key: {key: inner}, reversed(keys), label)


def _left_out(label: Json, output: Json, prefix: str) -> Iterator[tuple[str, Json]]:
    if isinstance(label, dict) and isinstance(output, dict):
        named = {key: want for key, want, _ in named_pairs(label, output)}
        for key, value in output.items():
            if key in named:
                yield from _left_out(named[key], value, f"{prefix}{key}.")
            else:
                yield prefix + key, value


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
