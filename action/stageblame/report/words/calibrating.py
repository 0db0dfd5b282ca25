"""What `judge calibrate` says: each judge's agreement, and how the candidate compares."""

from collections.abc import Iterator, Sequence

from stageblame.report import figures
from stageblame.report.calibration import Calibration
from stageblame.report.cells import Cell, Column, Table, named, table
from stageblame.report.model import Agreement
from stageblame.report.text import Text, say, strong
from stageblame.report.words import judge


def tables(calibration: Calibration) -> Iterator[Table]:
    for role, each in (("Judge", calibration.judge), ("Candidate", calibration.candidate)):
        if each and each.agreement:
            rows = [
                _row(Cell(strong(say("overall"))), each.agreement),
                *(_row(named(name), found) for name, found in each.dimensions.items()),
                *(_row(named(month), found) for month, found in each.months.items()),
            ]
            titles = ("Texts", "Agreement", "Kappa", "Lean")
            yield from filter(None, [table([Column(role, numeric=False), *map(Column, titles)], rows)])


def remarks(calibration: Calibration) -> Iterator[Text]:
    candidate, change = calibration.candidate, calibration.change
    if candidate and change:
        verdict = {"better": "is better", "worse": "is worse", "unclear": "is not clearly different"}
        template = f"The candidate {{}} {verdict[change.movement]}: agreement goes {{}} ({{}})."
        yield say(template, candidate.model, figures.sides(change, 1), figures.spread(change, 1))
        if candidate.status == "failing":
            yield say("The candidate is under the minimum of {}.", figures.percent(candidate.min_agreement))
    yield from backlog(calibration)
    if calibration.left_out:
        template = (
            "Left out: {} on another rubric, from another kind of grader, or before the last 12 samples."
        )
        yield say(template, figures.counted(calibration.left_out, "graded text"))


def backlog(calibration: Calibration) -> Sequence[Text]:
    texts = figures.counted(calibration.waiting, "text is", "texts are")
    return [say("{} waiting for {}.", texts, "stageblame judge review")] if calibration.waiting else []


def _row(name: Cell, found: Agreement) -> list[Cell]:
    kappa = figures.decimal(found.kappa) if found.kappa is not None else say("none")
    values = [figures.number(found.texts), judge.agreement(found), kappa, figures.decimal(found.lean, "+")]
    return [name, *map(Cell, values)]
