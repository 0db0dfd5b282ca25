"""What `explain` says: the stage at fault in each low-scoring run, and the totals."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from stageblame.report import figures
from stageblame.report.cells import Cell, Column, Table, named, table
from stageblame.report.explanation import ExplainedRun, Explanation
from stageblame.report.text import Text, joined, listed, quote, say
from stageblame.report.words import cost

_RUNS_SHOWN = 20


def heading(explanation: Explanation) -> Text:
    if not explanation.scored:
        return say("The runs could not be explained")
    low, scored = len(explanation.runs), figures.counted(explanation.scored, "run")
    if not low:
        return say("None of {} scores under {}", scored, figures.points(explanation.below, 0))
    count = say("{} of {} score" + ("s low" if low == 1 else " low"), figures.number(low), scored)
    by_stage = explanation.totals.by_stage
    if not by_stage:
        return say("{}; the evidence does not single out a stage", count)
    most, unnamed = max(by_stage.values()), explanation.totals.not_singled_out
    if unnamed > most:
        return say("{}; in {} the evidence does not single out a stage", count, figures.number(unnamed))
    worst = [stage for stage in by_stage if by_stage[stage] == most]
    template = "{}; {} is at fault in {}" if len(worst) == 1 else "{}; {} are at fault in {} each"
    return say(template, count, listed(worst), figures.number(most))


def by_stage(explanation: Explanation) -> Table | None:
    rows = [
        [
            named(stage) if stage else Cell(say("not singled out")),
            Cell(figures.number(len(runs))),
            Cell(_tally(Counter(dimension for run in runs for dimension in run.dimensions))),
            Cell(_tally(Counter(run.evidence for run in runs if run.evidence))),
            named(runs[0].owner) if runs[0].owner else Cell(),
        ]
        for stage, runs in _grouped(explanation).items()
    ]
    words = (Column(title, numeric=False) for title in ("Failed on", "Evidence", "Owner"))
    return table([Column("Stage", numeric=False), Column("Runs"), *words], rows)


def totals(explanation: Explanation) -> Iterator[Text]:
    if counts := explanation.totals.by_dimension:
        yield say("By dimension: {}.", _tally(counts))
    if counts := explanation.totals.by_owner:
        yield say("By owner: {}.", _tally(counts))
    suspected = Counter(suspects for run in explanation.runs if (suspects := _suspects(run)))
    for suspects, count in suspected.most_common(3):
        yield say("In {} the evidence suggests {}.", figures.counted(count, "run"), _either(suspects))


def shown(explanation: Explanation) -> list[ExplainedRun]:
    """As many as fit on a screen or two, with every stage among them."""
    groups = _grouped(explanation).values()
    in_turn = [run.id for row in zip_longest(*groups) for run in row if run][:_RUNS_SHOWN]
    return [run for group in groups for run in group if run.id in in_turn]


def verdict(run: ExplainedRun) -> Text:
    if run.stage and run.evidence:
        return say("{}, by " + run.evidence, run.stage)
    suspected = say("; it suggests {}", _either(suspects)) if (suspects := _suspects(run)) else Text()
    return say("the evidence does not single out a stage{}", suspected)


def grounds(run: ExplainedRun) -> list[Text]:
    if run.stage:
        return [quote(finding.detail) for finding in run.findings if finding.stage == run.stage][-1:]
    tried = [say(finding.evidence + ": {}", quote(finding.detail)) for finding in run.findings]
    return [quote(run.why), *tried] if run.why else tried


def warnings(explanation: Explanation) -> Iterator[Text]:
    for cause, count in list(explanation.unscored.items())[:3]:
        yield say("{} left out: {}.", figures.counted(count, "run was", "runs were"), quote(cause))


def remarks(explanation: Explanation) -> Iterator[Text]:
    if explanation.replay_calls:
        yield say(
            "Self-grades and labels show where a fault is first seen. They miss a stage that overrates "
            "itself, and an output that looks sound and hurts later. --evidence replay can find both, "
            "in about {}. It finds most where each stage has a label to be repaired from.",
            figures.counted(explanation.replay_calls, "call"),
        )


def footer(explanation: Explanation) -> Text:
    source = say("{}", explanation.source) if explanation.source else Text()
    return joined(" · ", [source, cost.calls(explanation.usage), cost.self_grading(explanation.usage)])


def _grouped(explanation: Explanation) -> dict[str | None, list[ExplainedRun]]:
    """By the stage at fault, most often first, and then the runs with none."""
    groups: dict[str | None, list[ExplainedRun]] = {stage: [] for stage in explanation.totals.by_stage}
    for run in explanation.runs:
        groups.setdefault(run.stage, []).append(run)
    return groups


def _suspects(run: ExplainedRun) -> tuple[str, ...]:
    findings = () if run.stage else reversed(run.findings)
    return next((tuple(finding.suspects) for finding in findings if finding.suspects), ())


def _either(stages: tuple[str, ...]) -> Text:
    return joined(" or ", (say("{}", stage) for stage in stages))


def _tally(counts: Mapping[str, int]) -> Text:
    ranked = Counter(counts).most_common()
    return joined(", ", (say("{} {}", name, figures.number(count)) for name, count in ranked))
