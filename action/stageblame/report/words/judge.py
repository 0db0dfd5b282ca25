"""What a reader must know about the judge, beside its scores and under them."""

from collections.abc import Iterator

from stageblame.report import figures
from stageblame.report.model import Agreement, Comparison, JudgeReport
from stageblame.report.text import Text, quote, say, strong

_GRADES_BY = {"person": "people's grades", "model": "model-labelled grades", "synthetic": "synthetic grades"}
_SOURCE = {"person": "", "model": "model-labelled", "synthetic": "synthetic grades"}


def beside(judge: JudgeReport, comparison: Comparison) -> tuple[Text, ...]:
    words = []
    if judge.agreement and judge.graded_by:
        words += [f"agreement {_percent(judge.agreement.rate)}", _SOURCE[judge.graded_by]]
        if comparison.delta and abs(comparison.delta) <= 1 - judge.agreement.rate + 1e-9:
            words.append("within disagreement")
    if judge.status != "calibrated":
        words.append(f"judge {judge.status}")
    return tuple(say(each) for each in words if each)


def agreement(found: Agreement) -> Text:
    """`88% (79 to 94)`."""
    return say("{} ({} to {})", _percent(found.rate), *(figures.points(end, 0) for end in found.interval))


def measured(judge: JudgeReport) -> Text:
    """What the calibration found, as the rest of a sentence about the judge."""
    assert judge.agreement
    assert judge.graded_by
    texts = figures.counted(judge.agreement.texts, "text")
    return say("matches {} of {} on {}", agreement(judge.agreement), say(_GRADES_BY[judge.graded_by]), texts)


def status(judge: JudgeReport) -> Text:
    """The judge's standing, and what to do about it."""
    match judge.status:
        case "uncalibrated":
            template = "The judge is uncalibrated: {} has too few grades on this rubric. Start with {}."
            return say(template, judge.grades, "stageblame judge sample")
        case "unchecked":
            return say("The judge could not be calibrated: {}.", quote(judge.problem or ""))
        case "overdue":
            template = "The judge is overdue for calibration: it {}, but the newest are from {}. Run {}."
            return say(template, measured(judge), judge.month or "", "stageblame judge sample")
        case "failing":
            template = (
                "The judge is failing: it {}, under the minimum of {}. Recalibrate with {}, "
                "and merge a better judge or corrected grades on their own."
            )
            minimum = figures.percent(judge.min_agreement)
            return say(template, measured(judge), minimum, "stageblame judge calibrate")
    unseen = "" if judge.graded_by == "person" else " That is not agreement with people."
    return say("The judge {}." + unseen, measured(judge))


def warnings(judge: JudgeReport | None) -> Iterator[Text]:
    if judge and judge.drifted:
        yield say(
            "The judge has drifted: it no longer gives the base's outputs the grades that it gave them "
            "before. No stage is at fault for that, and both sides were drawn and graded again."
        )
    if judge and judge.status in ("failing", "unchecked", "overdue"):
        yield status(judge)
    if judge and judge.overruled:
        yield say("So the drop in the judge's scores is not held against any stage.")


def remarks(judge: JudgeReport | None) -> Iterator[Text]:
    if judge is None:
        return
    if judge.status == "uncalibrated" or (judge.status == "calibrated" and judge.graded_by != "person"):
        yield status(judge)


def method(judge: JudgeReport) -> Iterator[Text]:
    if judge.agreement:
        yield say(
            "Its {} is how often it gives exactly the reference grade: it {}. A change that is {} is "
            "no larger than the share that it gets wrong, so a shift in its errors could explain it.",
            strong(say("agreement")),
            measured(judge),
            strong(say("within disagreement")),
        )


def _percent(rate: float) -> Text:
    return say("{}%", figures.points(rate, 0))
