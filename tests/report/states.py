"""One report for each thing that a check can find."""

from stageblame.report.model import Advice, Block, Category, Diagnosis, Dilution, Note
from tests.report.reports import alone, compared, drop, edited, regression, report, scores, share, stage

STEADY = compared(0.91, 0.92)
FALLEN = compared(0.96, 0.87, "worse")
GONE = compared(1, 0, "worse").model_copy(update={"interval": (-1, -0.93)})
TOTAL_STEADY = compared(0.91, 0.9125, n=400, margin=0.02)
TOTAL_FALLEN = compared(0.91, 0.84, "worse", n=400, margin=0.029)
ON_ITS_OWN = [
    stage("extract", frozen=scores(alone(0.95)), in_chain=scores(alone(0.94))),
    stage("classify", frozen=scores(alone(0.88)), in_chain=scores(alone(0.85))),
]


def blocked(rule, *, where="frozen", **fields):
    return Block(rule=rule, where=where, stage="classify", score="correctness", **fields)


def migration(own_fixtures):
    broken = scores(compared(0.96, 0, "worse"), conformance=compared(1, 0, "worse"))
    return regression(
        edited("classify", frozen=broken, migration=scores(own_fixtures)),
        blamed=["classify"],
        blocks=[drop("classify", score="conformance")],
        notes=[Note(kind="yardstick", items=["fixtures/classify.jsonl"])],
    )


STATES = {
    "nothing touched": report("pass", stage("classify")),
    "only the yardstick moved": report(
        "pass", stage("classify"), notes=[Note(kind="yardstick", items=["fixtures/classify.jsonl", "gate"])]
    ),
    "a harmless edit": report("pass", stage("extract"), edited("draft", STEADY), end_to_end=TOTAL_STEADY),
    "a helpful edit": report(
        "pass",
        edited("draft", compared(0.85, 0.93, "better"), share=share(0.06, "better")),
        end_to_end=compared(0.85, 0.91, "better", n=400, margin=0.015),
    ),
    "frozen only": report("pass", edited("draft", STEADY), notes=[Note(kind="frozen_only")]),
    "an edit that no set covers": report(
        "pass", edited("draft"), notes=[Note(kind="not_measured", items=["draft"])]
    ),
    "stages added and removed": report(
        "pass",
        edited("polish", alone(0.9), status="added"),
        edited("translate", status="removed"),
        end_to_end=TOTAL_STEADY,
    ),
    "a pass with caveats": report(
        "pass",
        edited("classify", STEADY),
        end_to_end=TOTAL_STEADY,
        notes=[
            Note(kind="unscored", count=3, items=["503 from the provider"]),
            Note(kind="strict_set", stage="classify", count=5),
            Note(kind="already_failing", stage="classify", items=["c-4"]),
            Note(kind="untracked_config"),
            Note(kind="withdrawn"),
            Note(kind="drift"),
        ],
    ),
    "inconclusive": report(
        "inconclusive",
        edited("draft", STEADY),
        end_to_end=compared(0.9, 0.875, n=40, margin=0.1),
        cases_to_settle=520,
    ),
    "an error before any score": report(
        "error", errors=["OPENAI_API_KEY is not set. Export it."], base=None, head=None
    ),
    "an error with a drop left undecided": report(
        "error",
        edited("classify", FALLEN),
        errors=["The cap of 500 calls left a suspected drop undecided. Raise max_calls."],
        notes=[Note(kind="undecided", items=["confirming a drop: the cap was reached"])],
    ),
    "one revision": report(
        "pass",
        *ON_ITS_OWN,
        command="run",
        base=None,
        end_to_end=alone(0.85),
        dilution=Dilution(product=0.836, measured=0.85, weakest="classify", gain=0.09),
    ),
    "the first config": report(
        "pass", *ON_ITS_OWN, end_to_end=alone(0.85), notes=[Note(kind="first_config")]
    ),
    "a base that cannot run": report(
        "inconclusive",
        edited("classify", alone(0.88)),
        notes=[Note(kind="base_cannot_run", items=["the model gpt-3 is retired"])],
    ),
    "broken structure": regression(
        edited(
            "extract", frozen=scores(compared(0.95, 0.6, "worse"), conformance=compared(1, 0.62, "worse"))
        ),
        blamed=["extract"],
        blocks=[drop("extract", score="conformance")],
        diagnoses=[
            Diagnosis(kind="structure", stage="extract", count=38, detail="'tier' is a required property")
        ],
    ),
    "a stage that fails on everything": regression(
        edited("extract", frozen=scores(GONE, conformance=GONE), share=share(-0.91, "worse", 0.03)),
        stage("classify", in_chain=scores(compared(0.9, 0, "worse"))),
        blamed=["extract"],
        blocks=[
            drop("extract"),
            drop("extract", score="conformance"),
            *(blocked("floor", where="in_chain", category=name) for name in ("billing", "renewal", "bug")),
            drop(),
            drop(score="conformance"),
        ],
        end_to_end=compared(0.91, 0, "worse", n=400, margin=0.03),
    ),
    "broken invariants": regression(
        edited("extract", frozen=scores(None, invariants=compared(1, 0.8, "worse"))),
        blamed=["extract"],
        blocks=[drop("extract", score="invariants")],
        diagnoses=[Diagnosis(kind="content", stage="extract", count=20, detail="Acme is not in the input")],
    ),
    "a broken handoff": regression(
        edited("normalise", compared(1, 1), share=share(-0.07, "worse", 0.029)),
        stage("classify", in_chain=scores(FALLEN)),
        blamed=["normalise"],
        blocks=[drop("classify", "in_chain"), drop()],
        end_to_end=TOTAL_FALLEN,
        diagnoses=[
            Diagnosis(
                kind="handoff",
                stage="normalise",
                count=61,
                field="tier",
                detail="now null",
                suffers="classify",
            )
        ],
    ),
    "a drop that a later stage hides": regression(
        edited("extract", FALLEN),
        blamed=["extract"],
        blocks=[drop("extract")],
        end_to_end=TOTAL_STEADY,
        diagnoses=[Diagnosis(kind="compensation", stage="extract", count=30, field="product")],
    ),
    "a changed stage that only gets worse input": regression(
        edited("extract", STEADY),
        edited("classify", in_chain=scores(FALLEN)),
        blamed=["extract"],
        blocks=[drop("classify", "in_chain")],
        end_to_end=TOTAL_STEADY,
    ),
    "two culprits": regression(
        edited("extract", FALLEN, share=share(-0.025, "worse")),
        edited("classify", FALLEN, share=share(-0.045, "worse")),
        blamed=["classify", "extract"],
        blocks=[drop()],
        end_to_end=TOTAL_FALLEN,
    ),
    "a harmful edit masked by a helpful one": regression(
        edited("classify", FALLEN, share=share(-0.06, "worse")),
        edited("draft", STEADY, share=share(0.0625, "better")),
        blamed=["classify"],
        blocks=[drop("classify")],
        end_to_end=TOTAL_STEADY,
        advice=Advice(revert=["classify"], keep=["draft"], score=0.97),
    ),
    "a pair": regression(
        edited("extract", STEADY, share=share(-0.035, "worse")),
        edited("classify", STEADY, share=share(-0.035, "worse")),
        blamed=["extract", "classify"],
        kind="pair",
        blocks=[drop()],
        end_to_end=TOTAL_FALLEN,
    ),
    "a pair of a stage and the wiring": regression(
        edited("extract", STEADY, share=share(-0.035, "worse")),
        blamed=["extract"],
        kind="pair",
        wiring_changed_by=["app/chain.py"],
        wiring_share=share(-0.035, "worse"),
        blocks=[drop()],
        end_to_end=TOTAL_FALLEN,
        advice=Advice(revert=["wiring"], keep=["extract"], score=0.91),
    ),
    "a shared edit": regression(
        edited("extract", FALLEN),
        edited("classify", FALLEN),
        blamed=["extract", "classify"],
        kind="shared edit",
        paths=["prompts/system.md"],
        blocks=[drop()],
        end_to_end=TOTAL_FALLEN,
    ),
    "the wiring": regression(
        stage("extract"),
        blamed=[],
        kind="wiring",
        paths=["app/chain.py"],
        wiring_changed_by=["app/chain.py"],
        wiring_share=share(-0.07, "worse", 0.029),
        blocks=[drop()],
        end_to_end=TOTAL_FALLEN,
    ),
    "edits that could not be separated": regression(
        edited("extract", STEADY),
        edited("classify", STEADY),
        blamed=[],
        blocks=[drop()],
        end_to_end=TOTAL_FALLEN,
        notes=[Note(kind="not_separated", items=["their contracts changed together"])],
    ),
    "a migration": migration(compared(0.96, 0.95)),
    "a migration that loses quality": migration(FALLEN),
    "a floor": regression(
        edited(
            "classify",
            frozen=scores(
                compared(0.96, 0.92), categories=[Category(name="dispute", n=10, base=1, head=0.2, floor=0.7)]
            ),
        ),
        blamed=["classify"],
        blocks=[blocked("floor", category="dispute")],
    ),
    "a critical case": regression(
        edited("classify", STEADY), blamed=["classify"], blocks=[blocked("critical", cases=["c-31"])]
    ),
    "a strict stage": regression(
        edited("classify", STEADY), blamed=["classify"], blocks=[blocked("strict", cases=["c-1", "c-2"])]
    ),
    "a crash": regression(
        edited("classify", STEADY),
        blamed=["classify"],
        blocks=[blocked("crash", where="in_chain", cases=["i-9"])],
    ),
}
