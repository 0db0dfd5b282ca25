"""What a job concludes, and whether that lets the pull request merge."""

from dataclasses import dataclass, field

from stageblame.report.model import Report, Verdict
from stageblame.report.text import say
from stageblame.report.views.markdown import inline, render_markdown
from stageblame.report.words.verdict import headline
from stageblame_bot.acceptance import Acceptance
from stageblame_bot.events import Measured, PullRequest
from stageblame_bot.settings import FailOn
from stageblame_bot.sticky import LONGEST_REPORT

BLOCKING: dict[FailOn, tuple[Verdict, ...]] = {
    "never": (),
    "regression": ("regression",),
    "inconclusive": ("regression", "inconclusive"),
}


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    blamed: list[str]
    changed: list[str]
    headline: str
    markdown: str
    is_news: bool = True
    """Whether it deserves a new comment. A pull request that touches nothing does not."""
    edits: dict[str, str] = field(default_factory=dict)
    """The versions that a maintainer could accept."""
    acceptance: Acceptance | None = None

    def exit_code(self, fail_on: FailOn) -> int:
        """A failure to measure is red under every `fail-on`, or a broken check would pass for good."""
        if self.acceptance:
            return 0
        return 2 if self.verdict == "error" else int(self.verdict in BLOCKING[fail_on])


def from_report(report: Report, event: Measured, label: str) -> Conclusion:
    parts = [render_markdown(report, LONGEST_REPORT).rstrip()]
    changed = [stage.name for stage in report.stages if stage.changed]
    is_edit = bool(changed or report.wiring_changed_by)  # or it failed before any key was needed
    if report.verdict == "error" and is_edit and isinstance(event, PullRequest) and event.from_fork:
        parts.append(_fork_advice(event))
    if label:
        parts.append(inline(say("<sub>This report is for {}.</sub>", label)))
    markdown = "\n\n".join(parts)
    return Conclusion(report.verdict, report.blamed, changed, headline(report), markdown, _is_news(report))


def from_acceptance(acceptance: Acceptance) -> Conclusion:
    record = acceptance.sticky.record
    return Conclusion(
        record.verdict,
        record.blamed,
        record.changed,
        headline=f"Accepted by {acceptance.by}: {' '.join(acceptance.reason.split())}",
        markdown=f"{acceptance.banner()}\n\n{acceptance.sticky.report}",
        acceptance=acceptance,
    )


def _is_news(report: Report) -> bool:
    return bool(
        report.verdict != "pass"
        or report.wiring_changed_by
        or any(stage.changed for stage in report.stages)
        or any(note.kind in ("yardstick", "first_config") for note in report.notes)
    )


def _fork_advice(pull: PullRequest) -> str:
    return (
        "**This pull request comes from a fork, and a fork's job gets no secrets.** "
        "To measure it with the model key, a maintainer reviews the commits, pushes them to a branch "
        "of this repository, and opens a pull request from that branch:\n\n"
        "```sh\n"
        f"git fetch origin pull/{pull.number}/head\n"
        f"git push origin {pull.head}:refs/heads/pr-{pull.number}\n"
        "```"
    )
