"""What `plan` says: which stages a change touches, why, and the calls that a check would make."""

from stageblame.report import figures
from stageblame.report.model import Plan, PlannedStage
from stageblame.report.text import Text, joined, listed, quote, say


def heading(plan: Plan) -> Text:
    touched: list[Text | str] = [stage.name for stage in plan.stages if stage.changed]
    if plan.wiring_changed_by:
        touched.append(say("the wiring"))
    return say("This change touches {}", listed(touched)) if touched else say("No stage is touched")


def reasons(stage: PlannedStage) -> list[Text]:
    return [quote(reason) for reason in stage.reasons or stage.changed_by]


def work(plan: Plan) -> Text:
    frozen = sum(stage.frozen_cases for stage in plan.stages if stage.changed)
    sets = _counts({"frozen case": frozen, "integration case": plan.integration_cases})
    if not sets:
        return say("A check would run no case and call no model.")
    calls = _counts({"model call": plan.model_calls, "code call": plan.code_calls})
    first_look = say("With an empty cache, its first look makes at most {}.", calls) if calls else Text()
    return joined(" ", [say("A check would run {}.", sets), first_look])


def _counts(amounts: dict[str, int]) -> Text:
    return listed([figures.counted(count, noun) for noun, count in amounts.items() if count])
