"""The main job: from a change to its verdict."""

from stageblame.errors import StageblameError
from stageblame.jobs.imports import refuse_broken_imports
from stageblame.jobs.options import Options
from stageblame.jobs.plan import survey
from stageblame.redaction import redact
from stageblame.report.build.outline import outline_of_change
from stageblame.report.model import Report, Usage
from stageblame.running.cache import Cache


def check(options: Options) -> Report:
    """Whatever stops the measurement is in the report, under the verdict `error`."""
    outline = Report(verdict="error", config=options.config.as_posix())
    try:
        with options.repository() as repository, Cache(options.cache) as cache:
            spent = Usage()
            while True:
                known = cache.opened()
                change, scope = survey(options, repository, cache)
                outline = outline_of_change(change, scope, options.frozen_only)
                refuse_broken_imports(change, options)
                if not scope.sets:
                    return outline
                from stageblame.jobs.measure import measure

                report = measure(options, cache, scope, outline, spent)
                # The workers may have opened a changed file that no stage was known to depend on.
                if cache.opened() == known or survey(options, repository, cache)[1].edits == scope.edits:
                    return report
                spent = report.usage
    except StageblameError as error:
        return failed(outline, error)


def failed(outline: Report, error: StageblameError) -> Report:
    return outline.model_copy(update={"verdict": "error", "errors": [redact(str(error))]})


def fill_shard(options: Options) -> Usage:
    """Take the first look at one part of the cases. It only fills the cache."""
    from stageblame.jobs.measure import look_at_shard

    with options.repository() as repository, Cache(options.cache) as cache:
        _, scope = survey(options, repository, cache)
        return look_at_shard(options, cache, scope)
