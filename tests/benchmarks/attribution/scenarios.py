"""Pull requests with a known truth. Each edits a simulation, and says whom a right verdict blames.

Sizes are in the population that the cases are drawn from, so a 3-point drop breaks 12 of 400 cases
on average, and sometimes only 6.
"""

from dataclasses import dataclass, replace

from tests.benchmarks.attribution.simulation import ALTERED, HUNKS, RECOVERABLE, Behaviour


@dataclass(frozen=True)
class Truth:
    guilty: frozenset = frozenset()
    delta: float | None = 0.0
    """End to end."""


def _edit(sim, stage, change):
    sim.head[stage] = Behaviour({case: change(chance) for case, chance in sim.base[stage].chance.items()})


def _stage_mean(sim):
    return sim.noise.mean ** (1 / len(sim.stages))


HARMLESS = {
    "reworded": lambda sim: lambda chance: chance,
    "other cases are hard": lambda sim: lambda chance: sim.new_chance() if sim.rng.random() < 0.1 else chance,
    "less noise": lambda sim: lambda chance: float(sim.rng.random() < chance),
    "more noise": lambda sim: lambda chance: 0.8 * chance + 0.2 * _stage_mean(sim),
}


def add_harmless(sim, kind=None, edits=None):
    """Edit other stages until two or three are edited."""
    others = [stage for stage in sim.stages if stage not in sim.head]
    for stage in sim.rng.sample(others, max(0, (edits or sim.rng.choice((2, 3))) - len(sim.head))):
        _edit(sim, stage, HARMLESS[kind or "reworded"](sim))


def _harm(sim, stage, points, spread=False):
    part = points / 100 / sim.noise.mean
    _edit(sim, stage, lambda chance: chance * (1 - part if spread else sim.rng.random() >= part))


def _emit(sim, stage, state, points):
    behaviour = sim.base[stage]
    emits = {case: state for case in behaviour.chance if sim.rng.random() < points / 100 / sim.noise.mean}
    sim.head[stage] = replace(behaviour, emits=emits)


def _neighbours(sim):
    position = sim.rng.randrange(len(sim.stages) - 1)
    return sim.stages[position : position + 2]


def harmless(sim, kind):
    add_harmless(sim, kind)
    return Truth()


def skewed(sim):
    """A graded last stage that loses a little on most cases and gains a lot on a few."""
    last = sim.stages[-1]
    is_rare = {case: sim.rng.random() < 0.1 for case in sim.base[last].chance}
    sim.base[last].grade = {case: 0.05 if rare else 0.9 for case, rare in is_rare.items()}
    sim.head[last] = replace(
        sim.base[last], grade={case: 0.95 if rare else 0.8 for case, rare in is_rare.items()}
    )
    add_harmless(sim)
    return Truth()


def drift(sim):
    """The provider loses 7 points after the base was cached. The edits are harmless."""
    sim.warm()
    stage = sim.rng.choice(sim.stages)
    _harm(sim, stage, 7, spread=sim.rng.random() < 0.5)
    sim.base[stage] = sim.head[stage]
    add_harmless(sim)
    return Truth(delta=None)


def drop(sim, points, spread, position, edits=None):
    stage = sim.stages[position]
    _harm(sim, stage, points, spread)
    sim.guilty_hunk[stage] = sim.rng.choice(HUNKS)
    add_harmless(sim, edits=edits)
    return Truth(frozenset([stage]), -points / 100)


def drop_during_drift(sim):
    """Drift in one edited stage, and a real 7-point drop in another."""
    sim.warm()
    drifting, guilty = sim.rng.sample(sim.stages, 2)
    _harm(sim, drifting, 7)
    sim.base[drifting] = sim.head[drifting]
    _harm(sim, guilty, 7)
    return Truth(frozenset([guilty]), None)


def drop_hidden_by_drift(sim, spread):
    """The provider gains 7 points in a stage after the base was cached, and an edit to it costs as many."""
    stage = sim.rng.choice(sim.stages)
    improved = sim.base[stage]
    _harm(sim, stage, 7, spread)
    sim.base[stage] = sim.head[stage]
    sim.warm()
    sim.base[stage] = improved
    _harm(sim, stage, 7, spread)
    add_harmless(sim)
    return Truth(frozenset([stage]), None)


def two_culprits(sim):
    guilty = sim.rng.sample(sim.stages, 2)
    for stage in guilty:
        _harm(sim, stage, 7)
    add_harmless(sim)
    return Truth(frozenset(guilty), sim.noise.mean * ((1 - 0.07 / sim.noise.mean) ** 2 - 1))


def shared_edit(sim):
    truth = two_culprits(sim)
    sim.shared = (truth.guilty,)
    return truth


def pair(sim):
    first, second = _neighbours(sim)
    _emit(sim, first, ALTERED, 7)
    sim.head[second] = replace(sim.base[second], trips=True)
    add_harmless(sim)
    return Truth(frozenset([first, second]), -0.07)


def handoff(sim):
    first, second = _neighbours(sim)
    _emit(sim, first, ALTERED, 7)
    sim.base[second].trips = True
    add_harmless(sim)
    if second in sim.head:
        sim.head[second].trips = True
    return Truth(frozenset([first]), -0.07)


def compensated(sim):
    first, _ = _neighbours(sim)
    _emit(sim, first, RECOVERABLE, 7)
    add_harmless(sim)
    return Truth(frozenset([first]))


def masked(sim):
    """One edit costs 7 points, and another repairs as many."""
    harmful, helpful = sim.rng.sample(sim.stages, 2)
    _harm(sim, helpful, 7)
    sim.base[helpful], sim.head[helpful] = sim.head[helpful], sim.base[helpful]
    _harm(sim, harmful, 7)
    return Truth(frozenset([harmful]))
