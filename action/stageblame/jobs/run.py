"""Score one revision."""

from stageblame.changes.pipeline import read_pipeline
from stageblame.errors import StageblameError
from stageblame.experiments.preflight import check_fixtures
from stageblame.experiments.scope import scope_of_revision
from stageblame.jobs.check import failed
from stageblame.jobs.measure import measure
from stageblame.jobs.options import Options
from stageblame.report.build.outline import outline_of_revision
from stageblame.report.model import Report
from stageblame.running.cache import Cache


def run(options: Options, stage: str | None = None) -> Report:
    """With `stage`, only its frozen set."""
    outline = Report(command="run", verdict="error", config=options.config.as_posix())
    try:
        with options.repository() as repository, Cache(options.cache) as cache:
            head = read_pipeline(repository, options.config, options.head)
            check_fixtures(head)
            scope = scope_of_revision(head, [stage] if stage else None)
            if not scope.sets:
                where = f"the stage `{stage}`" if stage else "a stage or to [integration]"
                raise StageblameError(
                    f"There is nothing to score. In {head.path}, add `fixtures` to {where}."
                )
            outline = outline_of_revision(scope)
            return measure(options, cache, scope, outline)
    except StageblameError as error:
        return failed(outline, error)
