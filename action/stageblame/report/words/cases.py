"""The cases that moved, with base and head side by side at each stage."""

from collections import Counter
from dataclasses import dataclass

from stageblame.report import figures
from stageblame.report.model import CaseReport, Report, StepReport
from stageblame.report.text import Text, joined, quote, say, strong
from stageblame.report.words import readings
from stageblame.report.words.caveats import set_name
from stageblame.values import Json

_ORDER = ("broke", "fixed", "failing")


@dataclass(frozen=True)
class Step:
    stage: str
    base: StepReport | None
    head: StepReport | None

    @property
    def differs(self) -> bool:
        return self.base != self.head


def title(report: Report) -> str:
    """`31 cases broke, 3 were fixed, 5 still fail`."""
    counts: Counter[str] = Counter(case.change for case in report.cases)
    still = "" if readings.scored_alone(report) else "still "
    verbs = {
        "broke": ("broke", "broke"),
        "fixed": ("was fixed", "were fixed"),
        "failing": (f"{still}fails", f"{still}fail"),
    }
    parts: list[Text] = []
    for change, (one, many) in verbs.items():
        if count := counts[change]:
            amount = figures.number(count) if parts else figures.counted(count, "case")
            parts.append(say("{} {}", amount, say(one if count == 1 else many)))
    return str(joined(", ", parts))


def ranked(report: Report) -> list[CaseReport]:
    """What blocks comes first. Within a kind the sets take turns, so a short list shows some of each."""
    blocking = {case for block in report.blocks for case in block.cases}
    seen: Counter[tuple[str, str | None]] = Counter()

    def rank(case: CaseReport) -> tuple[int, bool, bool, int]:
        seen[case.change, case.stage] += 1
        return (
            _ORDER.index(case.change),
            case.id not in blocking,
            not case.critical,
            seen[case.change, case.stage],
        )

    return sorted(report.cases, key=rank)


def steps(case: CaseReport) -> list[Step]:
    """In head's order, with each stage that only the base has where the base had it."""
    base, head = ({step.stage: step for step in side} for side in (case.base, case.head))
    names = list(head)
    for index, name in enumerate(base):
        if name not in head:
            names.insert(index, name)
    return [Step(name, base.get(name), head.get(name)) for name in names]


def labels(case: CaseReport) -> dict[str, Json]:
    """What the case expects, by stage. An integration case may also expect the chain's `output`."""
    if case.stage is not None:
        return {case.stage: case.expect}
    return case.expect if isinstance(case.expect, dict) else {}


def reason(case: CaseReport) -> Text:
    """Why the case fails, or failed, at the first stage that explains it."""
    explained = []
    for step in steps(case):
        side = step.base if case.change == "fixed" else step.head
        if side and side.why:
            explained.append((not step.differs, step.stage, side.why))
    if not explained:
        return Text()
    _, stage, why = min(explained, key=lambda found: found[0])
    when = say("at base") if case.change == "fixed" else Text()
    where = say("in {}", stage) if case.stage is None else Text()
    return joined(", ", [joined(" ", [when, where]), quote(why)])


def caption(case: CaseReport) -> Text:
    label = say(f"{case.change}, critical:" if case.critical else f"{case.change}:").capitalised()
    return joined("; ", [say("{} {} of {}", strong(label), case.id, set_name(case.stage)), reason(case)])


def outcome(step: StepReport | None) -> Text:
    if step is None or step.conforms is None:
        return say("not run")
    if not step.conforms:
        return say("does not conform")
    return say("conforms") if step.score is None else say("scores {}", figures.points(step.score, 0))


def has_output(step: StepReport) -> bool:
    """`null` is an output only when it conforms: otherwise the stage crashed or never ran."""
    return step.output is not None or bool(step.conforms)
