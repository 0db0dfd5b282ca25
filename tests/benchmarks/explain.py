"""How often `stageblame explain` names the stage that a fault was planted in, on the marketing example.

The briefs are synthetic and the model is the stand-in. Each row is measured on the committed briefs, and
again on briefs that are generated here from another seed.
"""

import argparse
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from stageblame.evidence.intervals import wilson
from stageblame.jobs.demo import PLANTED, commit_example, stand_in
from stageblame.jobs.explain import CHEAPEST_FIRST, explain
from stageblame.jobs.options import Options

SEED = 7919


class Row(NamedTuple):
    title: str
    briefs: str
    evidence: tuple[str, ...]
    target: float | None = None


ROWS = [
    Row("20 briefs, self-grades alone", "briefs", ("self-grades",), 0.80),
    Row("200 briefs, replay", "hard-briefs", ("replay",), 0.95),
    Row("200 briefs, self-grades alone", "hard-briefs", ("self-grades",)),
    Row("200 briefs, labels alone", "hard-briefs", ("labels",)),
    Row("200 briefs, cheapest first", "hard-briefs", tuple(CHEAPEST_FIRST)),
]


def plant(root, seed):
    """Write new briefs into the repository, and take the answers out of it again."""
    spec = importlib.util.spec_from_file_location("generate", root / "generate.py")
    generator = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(generator)
    generator.SEED = generator.SEED if seed is None else seed
    generator.main(root)
    planted = json.loads((root / PLANTED).read_text())
    (root / PLANTED).unlink()
    return planted


def measure(row, seed):
    """Each row starts from an empty cache, in a repository that does not hold the answers."""
    with tempfile.TemporaryDirectory() as scratch:
        root, config = Path(scratch, "repo"), Path(scratch, "repo", "stageblame.toml")
        commit_example(root, "marketing")
        planted = plant(root, seed)
        config.write_text(config.read_text().replace("/briefs.jsonl", f"/{row.briefs}.jsonl"))
        lines = (root / "fixtures" / f"{row.briefs}.jsonl").read_text().splitlines()
        explanation = explain(Options(config=config, cache=Path(scratch, "cache")), row.evidence)
    if explanation.errors:
        sys.exit(explanation.errors[0])
    return {case["id"]: planted[case["id"]]["stage"] for case in map(json.loads, lines)}, explanation


def report(row, seed):
    """A faulty run that is missed, a clean one that is flagged, and "not singled out" are all wrong."""
    truth, explanation = measure(row, seed)
    named = {run.id: run.stage for run in explanation.runs}
    marked = [case for case, stage in truth.items() if stage or case in named]
    right = sum(truth[case] is not None and named.get(case) == truth[case] for case in marked)
    innocent = sum(stage not in (None, truth[case]) for case, stage in named.items())
    low, high = wilson(right, len(marked))
    met = row.target is None or right >= row.target * len(marked)
    cells = [
        row.title,
        "committed" if seed is None else f"seed {seed}",
        f"{right} of {len(marked)}, {right / len(marked):.1%} ({low:.1%} to {high:.1%})",
        str(innocent),
        f"{explanation.usage.model_calls:,}",
        f"at least {row.target:.0%}: {'met' if met else 'MISSED'}" if row.target else "",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=SEED)
    seed = parser.parse_args().seed
    print("| `explain` | Briefs | Right (95% interval) | Wrong stage named | Calls | Target |")
    print("|---|---|--:|--:|--:|---|")
    with stand_in():
        met = [report(row, each) for row in ROWS for each in (None, seed)]
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
