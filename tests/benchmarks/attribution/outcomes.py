"""Run one simulated pull request, under the product and under the simple rules."""

from dataclasses import dataclass

from stageblame.evidence.intervals import difference_interval
from stageblame.evidence.signflip import drop_p
from stageblame.experiments.first_look import read_look
from stageblame.experiments.investigation import investigate
from stageblame.experiments.notebook import Notebook, Unit, differences
from stageblame.experiments.redraws import gated
from stageblame.experiments.study import BASE, END_TO_END, FIRST_DRAW, Contrast
from tests.benchmarks.attribution.simulation import Simulation


@dataclass(frozen=True)
class Outcome:
    blocked: bool
    exact_blame: bool
    innocent_blamed: bool
    hunk_first: bool | None
    covered: bool | None
    calls: int
    simple: dict


def play(scenario, seed, noise, cases, frozen, stages=4):
    sim = Simulation(seed, noise, cases, frozen, stages)
    truth = scenario(sim)
    sim.warm()
    cached = dict(sim.answers)
    study = sim.study()
    findings = investigate(study, sim)
    calls, blamed = sim.calls, set(findings.blame.guilty)

    hunk_first = None
    for stage, hunk in sim.guilty_hunk.items():
        hunk_first = any(found.hunk == hunk and found.guilty for found in findings.hunks.get(stage, [])[:1])
    low, high = difference_interval([pair.difference for pair in findings.pairs[END_TO_END]])
    sim.answers |= cached  # the simple rules never refresh their base
    return Outcome(
        blocked=findings.verdict == "regression",
        exact_blame=blamed == truth.guilty,
        innocent_blamed=not blamed <= truth.guilty,
        hunk_first=hunk_first,
        covered=None if truth.delta is None else low <= truth.delta <= high,
        calls=calls,
        simple=simple_rules(study, sim),
    )


def simple_rules(study, lab):
    """Whether each rule blocks, on the same first draw that the product saw."""
    book = Notebook(study, lab)
    book.run("", study.first_look())
    pairs = {
        m: paired for name in study.sets for m, paired in read_look(book, name, FIRST_DRAW).pairs.items()
    }
    family = gated(study, pairs)
    moved = [pair.difference for pair in pairs.get(END_TO_END, pairs[family[0]])]
    ps = [drop_p(differences(measure, pairs[measure])) for measure in family]
    able = sum(
        0.5 ** sum(pair.difference != 0 for pair in pairs[measure]) <= study.alpha for measure in family
    )

    thrice = book.compare(
        "",
        {
            Contrast(measure, BASE, study.head): [
                Unit(pair.unit.case, ("0", "1", "2")) for pair in pairs[measure]
            ]
            for measure in family
            if measure.score == "correctness"
        },
    )
    thrice_p = min(drop_p(differences(contrast.measure, paired)) for contrast, paired in thrice.items())
    # Holm rejects something exactly when its first step, which is Bonferroni's, does.
    return {
        "any newly failing case": min(moved) < 0,
        "score down 2 points": sum(moved) / len(moved) <= -0.02 + 1e-9,
        "one-draw McNemar, Holm": min(ps) <= study.alpha / len(family),
        "the same, over tests with enough flips": min(ps) <= study.alpha / max(able, 1),
        "three draws of every case, Holm": thrice_p <= study.alpha / len(family),
    }
