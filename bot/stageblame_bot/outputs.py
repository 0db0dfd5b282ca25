"""What later steps of the job get: the reports as files, and the step's outputs."""

import json
import tempfile
from pathlib import Path

from stageblame.report.model import Report
from stageblame.report.views.html import render_html
from stageblame_bot.gate import Conclusion
from stageblame_bot.settings import Job


def save_reports(job: Job, conclusion: Conclusion, report: Report | None) -> dict[str, str]:
    """Returns each file's path by the name of its output. Only a job that measured has a `report`."""
    texts = {"markdown-report": ("report.md", conclusion.markdown)}
    if report:
        texts["json-report"] = ("report.json", report.model_dump_json(indent=2))
        texts["html-report"] = ("report.html", render_html(report))
    folder = _report_folder(job)
    for name, text in texts.values():
        (folder / name).write_text(f"{text}\n", encoding="utf-8")
    return {output: str(folder / name) for output, (name, _) in texts.items()}


def verdict_outputs(conclusion: Conclusion) -> dict[str, str]:
    return {
        "verdict": conclusion.verdict,
        "accepted": json.dumps(conclusion.acceptance is not None),
        "blamed": json.dumps(conclusion.blamed),
        "changed": json.dumps(conclusion.changed),
    }


def _report_folder(job: Job) -> Path:
    if not job.in_container:
        return Path(tempfile.mkdtemp(prefix="stageblame-report-", dir=job.temp))
    # Only a path relative to the workspace means the same inside the container and out.
    folder = Path(tempfile.mkdtemp(prefix="stageblame-report-", dir=job.workspace))
    (folder / ".gitignore").write_text("*\n")
    return folder.relative_to(job.workspace)
