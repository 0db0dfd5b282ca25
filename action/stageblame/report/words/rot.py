"""How a frozen set differs from what its stage receives."""

from collections.abc import Iterable
from itertools import groupby

from stageblame.report import figures
from stageblame.report.model import Report, Rot
from stageblame.report.text import Text, joined, listed, say

_MOST_SHOWN = 8


def describe(rot: Rot) -> Text:
    field = say("{}", rot.field) if rot.field else say("the input")
    frozen, live = (say("{}%", figures.points(share or 0, 0)) for share in (rot.frozen, rot.live))
    against = say("{} of inputs, against {} of the set", live, frozen)
    match rot.kind:
        case "gained":
            return say("{} is new, in {} of inputs", field, live)
        case "lost":
            return say("{} is gone, but in {} of the set", field, frozen)
        case "presence":
            return say("{} is in {}", field, against)
        case "nulls":
            return say("{} is null in {}", field, against)
        case "type":
            return say(f"{{}} is {rot.value} in {{}}", field, against)
        case "mix":
            return say("{} is {} in {}", field, rot.value or "", against)
        case "labels":
            return say("{} is the answer to {}", rot.value or "", against)
        case "stale":
            return say("the set was last changed {} ago", figures.counted(rot.days or 0, "day"))


def listing(found: Iterable[Rot]) -> Text:
    parts = [describe(rot) for rot in found]
    if len(parts) > _MOST_SHOWN:
        parts[_MOST_SHOWN - 1 :] = [say("and {} more", figures.number(len(parts) - _MOST_SHOWN + 1))]
    return joined("; ", parts)


def remarks(report: Report) -> list[Text]:
    """A sentence for each set, first for what this change does. Sets that no score rests on share one."""
    scored = {stage.name for stage in report.stages if stage.frozen}
    found = [rot for rot in report.rot if rot.new or rot.stage in scored]
    idle = list(dict.fromkeys(rot.stage for rot in report.rot if rot.stage and rot not in found))
    sentences = []
    new_first = sorted(found, key=lambda rot: not rot.new)
    for (is_new, stage), group in groupby(new_first, lambda rot: (rot.new, rot.stage)):
        template = (
            "This change makes the input of {} unlike its frozen set: {}."
            if is_new
            else "The frozen set of {} no longer looks like its input in the chain: {}."
        )
        sentences.append(say(template, stage or "", listing(group)))
    if sentences:
        sentences[-1] += say(
            " A frozen score rests on its set, which {} refreshes.", "stageblame fixtures sample"
        )
    if idle:
        template = "The fixtures of {} had already rotted, but no score here rests on them. {} says how."
        sentences.append(say(template, listed(idle), "stageblame fixtures drift"))
    return sentences
