"""What a label leaves out. A stage that meets its label can still hand on a fault in another key."""

from collections.abc import Iterable, Iterator

from stageblame.experiments.attribution import Run, Unvouched
from stageblame.experiments.yardstick import FixtureSet
from stageblame.running.outcomes import Answer
from stageblame.scoring.repair import unlabelled
from stageblame.values import Json, as_text


class Coverage:
    def __init__(self, fixtures: FixtureSet, ended_well: Iterable[Run]) -> None:
        self._rulers = fixtures.rulers
        # Not prose: a run can end well by a lucky guess at a text that has lost its point.
        self._harmless = {
            (stage, text)
            for run in ended_well
            for stage, step in run.steps.items()
            if isinstance(step.outcome, Answer)
            for text in _texts(step.outcome.output)
            if len(text.split()) <= 3
        }

    def unvouched(self, run: Run) -> list[Unvouched]:
        given = {stage: _texts(step.input) for stage, step in run.steps.items()}
        return [
            Unvouched(stage, key, frozenset(name for name in given if _holds(given[name], text)))
            for stage, key, text in self._made_up(run)
            if (stage, text) not in self._harmless
        ]

    def _made_up(self, run: Run) -> Iterator[tuple[str, str, str]]:
        """The values that no label covers, except those that a stage copied whole from its input."""
        for stage, step in run.steps.items():
            ruler = self._rulers[stage]
            if isinstance(step.outcome, Answer):
                given = _texts(step.input)
                for key, value in unlabelled(ruler.metric, step.outcome.output, ruler.labels.get(run.id)):
                    yield from ((stage, key, text) for text in _texts(value) - given)


def _holds(texts: set[str], text: str) -> bool:
    """An orchestrator may have put a sentence into a longer text."""
    return text in texts or (" " in text and any(text in each for each in texts))


def _texts(value: Json) -> set[str]:
    if value and isinstance(value, dict | list):
        return set().union(*map(_texts, value.values() if isinstance(value, dict) else value))
    return {as_text(value)}
