"""The report as one page that needs no network."""

import base64
import hashlib
import json
from importlib.resources import files

from stageblame.report.cells import Cell
from stageblame.report.model import CaseReport, Report, StageReport, StepReport
from stageblame.report.text import visible
from stageblame.report.views.chart import chart
from stageblame.report.views.rendering import environment
from stageblame.report.words import cases, readings, tables
from stageblame.report.words.caveats import set_name
from stageblame.report.words.overview import overview
from stageblame.report.words.sections import sections
from stageblame.report.words.verdict import PLACES
from stageblame.values import Json


def render_html(report: Report) -> str:
    script = _asset("report.js")
    template = environment(autoescape=True).get_template("report.html.j2")
    return template.render(
        overview=overview(report),
        chain=[_link(report, stage) for stage in report.stages],
        chart=chart(report),
        sections=sections(report, most_rows=None),
        cases_title=cases.title(report),
        cases=[_case(case) for case in cases.ranked(report)],
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files("stageblame.report.views").joinpath("templates", name).read_text(encoding="utf-8")


def _link(report: Report, stage: StageReport) -> dict[str, object]:
    """One stage of the drawn chain."""
    compared = not readings.scored_alone(report)
    measured = {"in_chain": stage.in_chain, "frozen": stage.frozen}
    return {
        "name": visible(stage.name),
        "kind": stage.kind,
        "edit": tables.edit_of(stage) if compared else None,
        "result": tables.result(report, stage) if compared and stage.changed else Cell(),
        "scores": {
            PLACES[where]: {
                name: tables.correctness(report, scores) if name == "correctness" else tables.score(each)
                for name, each in readings.comparisons(scores).items()
            }
            for where, scores in measured.items()
            if scores
        },
    }


def _case(case: CaseReport) -> Json:
    """Values go to the page as text: JavaScript would round big numbers and reorder numeric keys."""
    return {
        "id": visible(case.id),
        "set": str(set_name(case.stage)),
        "change": case.change,
        "critical": case.critical,
        "reason": str(cases.reason(case)),
        "input": _pretty(case.input),
        "expect": _pretty(case.expect) if case.expect else "",
        "steps": [
            {
                "stage": visible(step.stage),
                "differs": step.differs and bool(case.base),
                "sides": [*([_side("base", step.base)] if case.base else []), _side("head", step.head)],
            }
            for step in cases.steps(case)
        ],
    }


def _side(name: str, step: StepReport | None) -> Json:
    return {
        "name": name,
        "outcome": str(cases.outcome(step)),
        "output": _pretty(step.output) if step and cases.has_output(step) else "",
        "why": visible(step.why or "") if step else "",
    }


def _pretty(value: Json) -> str:
    return visible(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
