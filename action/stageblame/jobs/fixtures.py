"""Keep the sets true to production: draw them from a ledger, and find where they have rotted."""

import time
from dataclasses import dataclass
from pathlib import Path

from stageblame.changes.repository import Repository
from stageblame.config.load import load_config
from stageblame.config.schema import Config
from stageblame.datasets.case import Case
from stageblame.datasets.read import read_cases
from stageblame.errors import InputError, StageblameError
from stageblame.reading import suggest
from stageblame.report.model import Rot
from stageblame.upkeep.ledger import read_ledger
from stageblame.upkeep.refresh import Refresh, merge
from stageblame.upkeep.rot import FALSE_ALARMS, Traffic, find_rot, profile_of_set
from stageblame.upkeep.sampling import Sampler, category, is_only_grades, run_starts
from stageblame.upkeep.set_file import SetFile
from stageblame.upkeep.shapes import shaped_like

QUARTER = 92
"""In days."""


@dataclass(frozen=True)
class Audit:
    stage: str | None
    """None for the integration set."""
    path: Path
    records: int
    """How many the set was compared with."""
    rot: list[Rot]


def sample(
    config_file: Path,
    ledger: Path,
    stage: str | None,
    out: Path,
    *,
    size: int,
    seed: int,
    prune: bool,
    anonymise: bool,
) -> Refresh:
    """With no `stage`, for the integration set."""
    config = _load(config_file)
    stages = {each.name: each for each in config.stages}
    if stage is not None and stage not in stages:
        raise StageblameError(f"{config_file} has no stage `{stage}`. {suggest(stage, stages)}.")
    sets = _sets(config, config_file)
    file, current = _target(out, ledger, stage, sets), SetFile(sets.get(stage, out))
    sampler = Sampler(ledger, size, seed, current.cases or file.cases, anonymise)
    drawn = sampler.from_runs(config) if stage is None else sampler.from_stage(stages[stage])
    return merge(drawn, file, current, sampler.name_of, prune=prune)


def drift(config_file: Path, ledger: Path) -> list[Audit]:
    config = _load(config_file)
    if not (paths := _sets(config, config_file)):
        raise StageblameError(
            f"{config_file} names no fixtures. Draw some with `stageblame fixtures sample`."
        )
    sets = {name: _read_set(name, path) for name, path in paths.items()}
    stages = {stage.name: stage for stage in config.stages}
    seen = _traffic(ledger, config, sets)
    audits = []
    for name, cases in sets.items():
        labels = None if name is None else [category(stages[name], case.label_or_proposal) for case in cases]
        rot = find_rot(name, profile_of_set(cases, labels), seen[name].profile(), FALSE_ALARMS / len(sets))
        if (days := _age_in_days(paths[name])) > QUARTER:
            rot.append(Rot(stage=name, kind="stale", days=days))
        audits.append(Audit(name, paths[name], seen[name].records, rot))
    return audits


def configured_sets(config_file: Path) -> list[Path]:
    return list(dict.fromkeys(_sets(_load(config_file), config_file).values()))


def _target(out: Path, ledger: Path, stage: str | None, sets: dict[str | None, Path]) -> SetFile:
    """A slip in the path must not cost another set its labels, or a ledger its records."""
    owners = [name for name, path in sets.items() if path.resolve() == out.resolve()]
    if owners and stage not in owners:
        owner = f"the set of `{owners[0]}`" if owners[0] else "the integration set"
        raise StageblameError(f"--out would replace {out}, which is {owner}. Name another file.")
    if out.resolve() != ledger.resolve():
        file = SetFile(out)
        if not any(row.keys() >= {"run", "stage", "output"} for row in file.rows.values()):
            return file
    raise StageblameError(f"--out would replace the ledger {out}. Name another file.")


def _read_set(stage: str | None, path: Path) -> tuple[Case, ...]:
    if not path.exists():
        which = f"--stage {stage}" if stage else "--integration"
        fix = f"Draw it with `stageblame fixtures sample LEDGER {which} --out {path}`"
        raise InputError(str(path), None, "the config names this set, but there is no such file", fix)
    return read_cases(path.read_bytes(), str(path))


def _traffic(
    ledger: Path, config: Config, sets: dict[str | None, tuple[Case, ...]]
) -> dict[str | None, Traffic]:
    stages = {stage.name: stage for stage in config.stages if stage.name in sets}
    seen: dict[str | None, Traffic] = {name: Traffic() for name in stages}
    starts = {name: Traffic() for name in run_starts(config) if None in sets}
    for record in read_ledger(ledger, config.stages):
        if (name := record.stage) in stages:
            label = None if record.error else category(stages[name], record.output)
            seen[name].add(shaped_like(sets[name][0].input, record.input), label)
        if name in starts and not is_only_grades(record):
            starts[name].add(shaped_like(sets[None][0].input, record.input))
    return seen | {None: next((each for each in starts.values() if each.records), Traffic())}


def _age_in_days(path: Path) -> int:
    """A checkout gives every file today's date, so git's is used unless the file has changed since."""
    changed, file = path.stat().st_mtime, path.resolve()
    try:
        with Repository(file.parent) as repository:
            committed = repository.git("log", "-1", "--format=%ct", "--", str(file)).strip()
            if committed and not repository.git("diff", "--name-only", "HEAD", "--", str(file)).strip():
                changed = int(committed)
    except StageblameError:
        pass  # not in a repository
    return int((time.time() - changed) // 86_400)


def _sets(config: Config, config_file: Path) -> dict[str | None, Path]:
    written: dict[str | None, str | None] = {stage.name: stage.fixtures for stage in config.stages}
    written[None] = config.integration.fixtures if config.integration else None
    return {name: config_file.parent / path for name, path in written.items() if path}


def _load(config_file: Path) -> Config:
    if not config_file.is_file():
        raise StageblameError(
            f"There is no {config_file}. Give its path with --config, or run `stageblame init`."
        )
    return load_config(config_file.read_bytes(), str(config_file))
