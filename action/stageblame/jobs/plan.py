"""What a change touches, and what measuring it would cost."""

from stageblame.changes.change import Change, read_change
from stageblame.changes.repository import Repository
from stageblame.experiments.scope import Scope, checked, scope_of_change
from stageblame.jobs.options import Options
from stageblame.report.build.outline import build_plan
from stageblame.report.model import Plan
from stageblame.running.cache import Cache


def plan(options: Options) -> Plan:
    with options.repository() as repository, Cache(options.cache) as cache:
        return build_plan(*survey(options, repository, cache), options.frozen_only)


def survey(options: Options, repository: Repository, cache: Cache) -> tuple[Change, Scope]:
    change = checked(read_change(repository, options.config, options.base, options.head, cache.opened()))
    return change, scope_of_change(change, options.frozen_only)
