"""Measure the verdicts and the blame on simulated pull requests. Exits 1 if a target is missed."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

from stageblame.evidence.intervals import wilson
from tests.benchmarks.attribution import recorded, scenarios
from tests.benchmarks.attribution.outcomes import play
from tests.benchmarks.attribution.simulation import Noise

RECORDED_NOISE = Noise(mean=0.806, flips=0.106)
SIZES = {20: 20, 100: 100, 400: 100}
"""Frozen cases for each stage, by the size of the integration set."""
MCNEMAR = "one-draw McNemar, Holm"
HARMLESS = [
    *(partial(scenarios.harmless, kind=kind) for kind in scenarios.HARMLESS),
    scenarios.skewed,
]
FAULTS = {
    "two culprits": scenarios.two_culprits,
    "a pair that hurts only together": scenarios.pair,
    "a handoff fault": scenarios.handoff,
    "a compensated fault": scenarios.compensated,
    "harm masked by a helpful edit": scenarios.masked,
    "a shared edit": scenarios.shared_edit,
    "a drop during drift": scenarios.drop_during_drift,
    "hidden by drift, concentrated": partial(scenarios.drop_hidden_by_drift, spread=False),
    "hidden by drift, spread": partial(scenarios.drop_hidden_by_drift, spread=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the llm-stability folder")
    parser.add_argument("--seed", default="report")
    parser.add_argument("--scale", type=float, default=1, help="more or fewer pull requests")
    args = parser.parse_args()
    runs = recorded.read_runs(args.data) if args.data and args.data.is_dir() else None
    noise = recorded.fit(runs) if runs else RECORDED_NOISE
    print(f"Simulation. End-to-end score {noise.mean:.1%}; {noise.flips:.1%} of results flip between runs.")
    if not runs:
        print("Skipping the replay of recorded runs: pass their folder as DATA=...")

    with ProcessPoolExecutor() as pool:
        rows = {}
        for name, jobs in _jobs(noise, runs, args.scale):
            futures = [pool.submit(job, seed=f"{args.seed} {name} {n}") for n, job in enumerate(jobs)]
            rows[name] = [future.result() for future in futures]
            _print_row(name, rows)
    raise SystemExit(0 if _print_targets(rows) else 1)


def _jobs(noise, runs, scale):
    def of(variants, count, cases=400):
        size = {"noise": noise, "cases": cases, "frozen": SIZES[cases]}
        return [partial(play, variants[n % len(variants)], **size) for n in range(round(count * scale))]

    def drops(points, *kinds):
        return [partial(scenarios.drop, points=points, spread=s, position=p) for s in kinds for p in range(4)]

    for cases in SIZES:
        yield f"harmless, {cases} cases", of(HARMLESS, 1000, cases)
    yield "provider drift", of([scenarios.drift], 200)
    for cases in SIZES if runs else ():
        yield f"recorded runs, {cases} cases", [partial(recorded.replay, runs, cases)] * round(1000 * scale)
    for points, count in ((3, 400), (5, 120), (7, 200)):
        yield f"{points} points, concentrated", of(drops(points, False), count)
        yield f"{points} points, spread", of(drops(points, True), count)
    for cases in (20, 100):
        yield f"7 points, {cases} cases", of(drops(7, False, True), 200, cases)
    for name, scenario in FAULTS.items():
        yield name, of([scenario], 100)


def _rate(outcomes, field):
    """The share with its 95% interval, as a number and as text."""
    known = [value for outcome in outcomes if (value := field(outcome)) is not None]
    low, high = wilson(sum(known), len(known))
    return fmean(known), f"{fmean(known):.1%} ({100 * low:.1f} to {100 * high:.1f})"


def _print_row(name, rows):
    outcomes = rows[name]
    rules = list(outcomes[0].simple)
    if len(rows) == 1:
        print("\n| Pull requests | n | Blocked | Exactly the right blame | Calls |", " | ".join(rules), "|")
        print("|---" + "|--:" * (4 + len(rules)) + "|")
    cells = [
        name,
        str(len(outcomes)),
        _rate(outcomes, lambda outcome: outcome.blocked)[1],
        f"{fmean(outcome.exact_blame for outcome in outcomes):.1%}",
        f"{fmean(outcome.calls for outcome in outcomes):,.0f}",
        *(f"{fmean(outcome.simple[rule] for outcome in outcomes):.1%}" for rule in rules),
    ]
    print("|", " | ".join(cells), "|", flush=True)


def _print_targets(rows):
    def both(points):
        return rows[f"{points} points, concentrated"] + rows[f"{points} points, spread"]

    everything = [outcome for outcomes in rows.values() for outcome in outcomes]
    caught, caught_text = _rate(both(3), lambda outcome: outcome.blocked)
    mcnemar, mcnemar_text = _rate(both(3), lambda outcome: outcome.simple[MCNEMAR])
    targets = [
        *(
            (
                f"harmless PRs blocked, {n} cases",
                "at most",
                0.02,
                *_rate(rows[f"harmless, {n} cases"], _blocked),
            )
            for n in SIZES
        ),
        ("3-point drops caught", "at least", 0.55, caught, caught_text),
        (f"the same, against twice McNemar's {mcnemar_text}", "at least", 2 * mcnemar, caught, caught_text),
        (
            "7-point drops with exactly the guilty named",
            "at least",
            0.97,
            *_rate(both(7), lambda o: o.exact_blame),
        ),
        (
            "guilty hunk first, of four, at 7 points",
            "at least",
            0.95,
            *_rate(both(7), lambda o: o.hunk_first),
        ),
        (
            "95% intervals that cover the true delta",
            "at least",
            0.93,
            *_rate(everything, lambda o: o.covered),
        ),
        (
            "PRs that blame an innocent stage",
            "at most",
            0.02,
            *_rate(everything, lambda o: o.innocent_blamed),
        ),
    ]
    print("\n| Measure | Target | Measured | Met |\n|---|--:|--:|---|")
    met = [
        value <= target if bound == "at most" else value >= target for _, bound, target, value, _ in targets
    ]
    for (name, bound, target, _, text), is_met in zip(targets, met, strict=True):
        print(f"| {name} | {bound} {target:.1%} | {text} | {'yes' if is_met else 'no'} |")
    return all(met)


def _blocked(outcome):
    return outcome.blocked


if __name__ == "__main__":
    main()
