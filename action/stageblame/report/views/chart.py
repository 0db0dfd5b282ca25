"""Each change with its interval, placed on one axis."""

import math
from dataclasses import dataclass

from stageblame.report import figures
from stageblame.report.cells import Cell
from stageblame.report.model import Comparison, Movement, Report, Share
from stageblame.report.text import Text, say
from stageblame.report.words import readings
from stageblame.report.words.verdict import PLACES

_TICK = 0.05


@dataclass(frozen=True)
class Bar:
    """`low`, `at` and `high` are percentages of the axis, whose middle is no change."""

    label: Text
    value: Cell
    movement: Movement
    low: float
    at: float
    high: float


@dataclass(frozen=True)
class Chart:
    left: Text
    right: Text
    groups: dict[str, list[Bar]]


def chart(report: Report) -> Chart | None:
    shares = [(say("{}", stage.name), stage.share) for stage in report.stages]
    groups: dict[str, list[tuple[Text, Comparison | Share | None]]] = {
        f"Change {PLACES['frozen']}": [
            (say("{} {}", stage.name, say(name)), comparison)
            for stage in report.stages
            for name, comparison in readings.comparisons(stage.frozen).items()
        ],
        "Shares of the end-to-end change": [*shares, (say("wiring"), report.wiring_share)],
        "The whole chain": [(say(PLACES["end_to_end"]), report.end_to_end)],
    }
    changes = [
        (title, label, each.movement, (each.interval[0], each.delta, each.interval[1]))
        for title, rows in groups.items()
        for label, each in rows
        if each and each.interval and each.delta is not None
    ]
    if not changes:
        return None
    farthest = max(abs(position) for *_, positions in changes for position in positions)
    reach = (math.floor(farthest / _TICK) + 1) * _TICK
    bars: dict[str, list[Bar]] = {}
    for title, label, movement, (low, delta, high) in changes:
        value = Cell(figures.signed(delta), figures.delta_range((low, high)))
        placed = (round(50 + 50 * position / reach, 2) for position in (low, delta, high))
        bars.setdefault(title, []).append(Bar(label, value, movement, *placed))
    return Chart(figures.signed(-reach, 0), figures.signed(reach, 0), bars)
