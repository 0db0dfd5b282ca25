"""Recorded runs of GPT-4o on the same prompts: the source of the noise, and harmless PRs too."""

import csv
import itertools
import random
from collections import defaultdict
from statistics import fmean

from stageblame.datasets.case import Case
from stageblame.experiments.investigation import investigate
from stageblame.experiments.study import BASE, FIRST_DRAW, Measure, Result, Study
from tests.benchmarks.attribution.outcomes import Outcome, simple_rules
from tests.benchmarks.attribution.simulation import Noise


def read_runs(folder):
    """Whether each run got it right, by item."""
    runs = defaultdict(list)
    with (folder / "gpt4o_same_prompt_5runs.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            runs[f"{row['task']} {row['item']}"].append(int(row["correct"]))
    return dict(runs)


def fit(runs):
    flips = fmean(a != b for item in runs.values() for a, b in itertools.combinations(item, 2))
    return Noise(fmean(itertools.chain(*runs.values())), flips)


class Replay:
    """Base and head are two of the five recorded runs. Further draws pick among the five at random."""

    refreshed = False
    inseparable = ()

    def __init__(self, runs, rng):
        self.runs, self.rng = runs, rng
        self.first = rng.sample(range(5), 2)
        self.answers = {}

    def run(self, purpose, trials):
        for trial in trials:
            run = self.first[trial.arm != BASE] if trial.draw == FIRST_DRAW else self.rng.randrange(5)
            self.answers.setdefault(trial, self.runs[trial.case][run])
        return [Result({Measure("answer", "answer", "correctness"): self.answers[trial]}) for trial in trials]

    def hunks(self, stage):
        return []

    def drop_superseded(self):
        return False

    def refresh(self):
        self.refreshed = True


def replay(runs, cases, seed):
    rng = random.Random(seed)
    lab = Replay(runs, rng)
    study = Study(
        {"answer": [Case(item, None) for item in rng.sample(sorted(runs), cases)]}, ("answer",), 0.02
    )
    blocked = investigate(study, lab).verdict == "regression"
    return Outcome(
        blocked, not blocked, blocked, None, None, len(lab.answers) - cases, simple_rules(study, lab)
    )
