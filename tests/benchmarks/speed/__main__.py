"""Measure calls, CPU and waiting time through the command line.

Arguments name the measures to take; with none, all are taken.
"""

import json
import sys
from statistics import median

from stageblame.jobs.demo import build_repository
from tests.benchmarks.speed.against_peers import cpu_beside_peers
from tests.benchmarks.speed.every_command import every_command
from tests.benchmarks.speed.model import serving
from tests.benchmarks.speed.workbench import STAGEBLAME, medians, pipeline, prompt, timed

RUN_STAGE = [STAGEBLAME, "run", "--stage", "stage0"]


def _blame(model, stages, edited, flips, seed):
    """Check a 7-point drop in the first of the edited stages, from a warm base."""
    with pipeline(stages, frozen=100, integration=400, first=1000 * seed, flips=flips) as project:
        home, report = project.root.parent, project.root.parent / "report.json"
        timed([STAGEBLAME, "run"], project, model, home)
        harm = 0.07 / (1 - flips) ** (stages - 1)
        for number in edited:
            settings = {"flips": flips, "harm": harm if number == edited[0] else 0}
            project.write({f"stage{number}.md": prompt(f"stage{number}", **settings)})
        reading = timed([STAGEBLAME, "check", "--json", report], project, model, home, exit_codes=(0, 1))
        return reading.calls, json.loads(report.read_text())["blamed"] == [f"stage{edited[0]}"]


def _blames(model, stages, edited, flips, runs):
    calls, right = zip(*(_blame(model, stages, edited, flips, seed) for seed in range(runs)), strict=True)
    return median(calls), f"right in {sum(right)} of {runs}", all(right)


def calls_to_blame():
    bisect = 3 * 400 * 4
    rows = [("the last two", (2, 3), 0.02), ("the first two", (0, 1), 0.02), ("the last two", (2, 3), 0.106)]
    with serving() as model:
        for which, edited, flips in rows:
            calls, text, right = _blames(model, 4, edited, flips, runs=5)
            name = f"calls to blame one of two edits, {which} of four stages, {flips:.1%} flipping"
            measured = f"{calls:,}: {bisect / calls:.1f}× fewer, {text}"
            if flips == 0.02:
                yield name, "2.5× fewer than a bisect", measured, right and bisect / calls >= 2.5
            else:
                yield name, "none", measured, True


def many_edits():
    with serving() as model:
        found = {
            edits: _blames(model, 12, (6, *others[: edits - 1]), 0.02, runs=5) for edits, others in _EDITS
        }
    growth = found[8][0] / found[2][0]
    measured = "; ".join(
        f"{edits} edits: {calls:,} calls, {text}" for edits, (calls, text, _) in found.items()
    )
    yield "twelve stages", "the right blame, about linear calls", measured, found[8][2] and growth <= 4 * 1.25


_EDITS = [(edits, (1, 9, 3, 11, 4, 7, 10)) for edits in (2, 4, 8)]


def waiting_time():
    with serving(latency=0.2) as model, pipeline(stages=1, frozen=4000) as project:
        wall = medians(timed(RUN_STAGE, project, model) for _ in range(3)).wall
    over = wall / (4000 * 0.2 / 64) - 1
    yield (
        "wall time for 4,000 cases at 200 ms",
        "within 15% of 12.5 s",
        f"{wall:.1f} s: {over:+.0%}",
        over <= 0.15,
    )


def cached_check():
    with serving() as model, pipeline(stages=4, frozen=100, integration=400, flips=0.02) as project:
        project.write(
            {
                "stage2.md": prompt("stage2", flips=0.02, harm=0.07),
                "stage3.md": prompt("stage3", flips=0.02, v=2),
            }
        )
        check = [[STAGEBLAME, "check"], project, model, project.root.parent, (1,)]
        timed(*check)
        wall, _, _, calls = medians(timed(*check) for _ in range(5))
    yield (
        "a cached check of 400 cases",
        "under 1.5 s, no call",
        f"{wall:.2f} s, {calls} calls",
        wall < 1.5 and not calls,
    )


def start_up():
    with serving() as model, pipeline(stages=1, frozen=1) as project:
        project.root = project.root.with_name("support")
        build_repository(project.root)
        for name, arguments, target in [
            ("`--help`", ["--help"], 0.3),
            ("`plan` on the support example", ["plan"], 0.6),
            ("a check that touches nothing", ["check", "--base", "HEAD"], 1),
        ]:
            wall = medians(timed([STAGEBLAME, *arguments], project, model) for _ in range(7)).wall
            yield name, f"under {target} s", f"{wall:.2f} s", wall < target


def scale():
    readings = {}
    for count in (4000, 40_000):
        with serving() as model, pipeline(stages=1, frozen=count) as project:
            readings[count] = timed(RUN_STAGE, project, model)
    growth, memory = readings[40_000].wall / readings[4000].wall, readings[40_000].mebibytes
    measured = f"{growth:.1f}×, {memory:.0f} MiB"
    yield "40,000 cases against 4,000", "at most 11×, under 1 GiB", measured, growth <= 11 and memory < 1024


def main():
    measures = [
        cpu_beside_peers,
        calls_to_blame,
        many_edits,
        waiting_time,
        cached_check,
        start_up,
        scale,
        every_command,
    ]
    rows = [
        row
        for measure in measures
        if measure.__name__ in (sys.argv[1:] or [measure.__name__])
        for row in measure()
    ]
    print("\n| Measure | Target | Measured | Met |\n|---|--:|--:|---|")
    for name, target, measured, met in rows:
        print(f"| {name} | {target} | {measured} | {'' if target == 'none' else 'yes' if met else 'no'} |")


if __name__ == "__main__":
    main()
