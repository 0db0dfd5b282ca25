"""Reports to draw, with invented numbers."""

from typing import get_args

from stageblame.report.model import (
    Advice,
    Agreement,
    Block,
    CaseReport,
    Category,
    Comparison,
    Confusion,
    Culprit,
    Diagnosis,
    Dilution,
    Hunk,
    JudgeReport,
    Note,
    Report,
    Scores,
    Share,
    Sides,
    StageReport,
    StepReport,
    Usage,
)

BASE, HEAD = "a1b2c3d" + "0" * 33, "e4f5a6b" + "0" * 33


def compared(base, head, movement="unclear", *, n=100, margin=0.04, p=None):
    delta = head - base
    p = p or (0.0004 if movement == "worse" else 0.7)
    interval = (delta - margin, delta + margin)
    return Comparison(n=n, base=base, head=head, delta=delta, interval=interval, p=p, movement=movement)


def alone(head):
    return Comparison(n=100, head=head, interval=(head - 0.06, min(head + 0.04, 1)))


def judge(model, prompt, **changes):
    agreement = Agreement(texts=40, rate=0.88, interval=(0.78, 0.94), kappa=0.71)
    usual = {"status": "calibrated", "min_agreement": 0.7, "grades": "grades.jsonl", "graded_by": "person"}
    return JudgeReport(model=model, prompt=prompt, agreement=agreement, **usual | changes)


def scores(correctness, **more):
    conformance = alone(1) if correctness and correctness.base is None else compared(1, 1, p=1)
    return Scores(**{"conformance": conformance, "correctness": correctness} | more)


def share(delta, movement="unclear", margin=0.015):
    p = 0.0004 if movement == "worse" else 0.8
    return Share(delta=delta, interval=(delta - margin, delta + margin), p=p, movement=movement)


def stage(name, **fields):
    return StageReport(name=name, kind="prompt", **fields)


def edited(name, correctness=None, **fields):
    frozen = scores(correctness) if correctness else None
    return stage(name, **{"changed": True, "changed_by": [f"prompts/{name}.md"], "frozen": frozen} | fields)


def drop(name=None, where="frozen", score="correctness"):
    return Block(rule="drop", where=where if name else "end_to_end", stage=name, score=score)


def report(verdict, *stages, **fields):
    return Report(**{"verdict": verdict, "stages": list(stages), "base": BASE, "head": HEAD} | fields)


def regression(*stages, blamed, kind="stage", paths=(), **fields):
    groups = [[name] for name in blamed] if kind == "stage" else [blamed]
    culprits = [Culprit(kind=kind, stages=group, paths=list(paths)) for group in groups]
    return report("regression", *stages, blamed=blamed, culprits=culprits, **fields)


def chained_case(id, change="broke", message="Why was I billed twice?"):
    def side(category, reply, why=None):
        score = 0 if why else 1
        return [
            StepReport(stage="extract", output={"topic": "invoice"}, conforms=True, score=1),
            StepReport(stage="classify", output={"category": category}, conforms=True, score=score, why=why),
            StepReport(stage="draft", output=reply, conforms=True, score=score),
        ]

    right = side("billing_dispute", "Sorry about that.\nWe will refund it.")
    wrong = side(
        "renewal_question", "Your plan renews in May.", "expected billing_dispute, got renewal_question"
    )
    return CaseReport(
        id=id,
        stage=None,
        change=change,
        input={"message": message},
        expect={"classify": {"category": "billing_dispute"}},
        base=right if change == "broke" else wrong,
        head=right if change == "fixed" else wrong,
    )


def two_edits(**fields):
    """One edit costs seven points, and the other is harmless."""
    classify = edited(
        "classify",
        owner="@acme/triage",
        frozen=scores(
            compared(0.96, 0.87, "worse", margin=0.06, p=0.002),
            categories=[
                Category(name="renewal_question", n=80, base=0.95, head=0.95, floor=0.7),
                Category(name="billing_dispute", n=20, base=1, head=0.55, floor=0.7),
            ],
            confusions=[Confusion(expected="billing_dispute", got="renewal_question", base=0, head=9)],
        ),
        in_chain=scores(compared(0.945, 0.87, "worse", n=400, margin=0.03)),
        share=share(-0.073, "worse", margin=0.028),
        hunks=[
            Hunk(path="prompts/classify.md", start=14, end=15, delta=-0.09, guilty=True, restore=""),
            Hunk(path="prompts/classify.md", start=3, end=3, delta=0, guilty=False, restore=""),
        ],
    )
    draft = edited(
        "draft",
        frozen=scores(compared(0.91, 0.92), judged=True),
        in_chain=scores(compared(0.91, 0.84, "worse", n=400, margin=0.029), judged=True),
        share=share(0.003),
    )
    misread = Diagnosis(
        kind="content", stage="classify", count=24, expected="billing_dispute", got="renewal_question"
    )
    usual = {
        "blamed": ["classify"],
        "blocks": [drop("draft", "in_chain"), drop(), drop("classify")],
        "advice": Advice(revert=["classify"], keep=["draft"], score=0.913),
        "end_to_end": compared(0.91, 0.84, "worse", n=400, margin=0.029),
        "end_to_end_judged": True,
        "diagnoses": [misread],
        "cases": [chained_case("i-07")],
        "judge": judge("openai:gpt-5-2025-08-07", "9f2c41d07a3e"),
        "alpha": 0.02,
        "usage": Usage(
            model_calls=1180, cache_hits=2400, input_tokens=512_000, output_tokens=41_000, cost=0.21
        ),
    }
    extract = stage("extract", in_chain=scores(compared(0.98, 0.98, n=400, margin=0.01)))
    return regression(extract, classify, draft, **usual | fields)


def everywhere(text):
    """A report with `text` in every field that a user, a fixture or a model can fill."""
    measured = scores(
        compared(0.9, 0.5, "worse"),
        judged=True,
        parts={text: Sides(base=1, head=0.5)},
        categories=[Category(name=text, n=20, base=1, head=0.5, floor=0.7)],
        confusions=[Confusion(expected=text, got=text, base=0, head=9)],
    )
    hunk = Hunk(path=text, start=1, end=2, delta=-0.4, guilty=True, restore=text)
    # The space keeps the owner from ever being a handle.
    blamed = stage(
        text,
        changed=True,
        changed_by=[text],
        owner=f"{text} .",
        frozen=measured,
        in_chain=measured,
        hunks=[hunk],
    )
    named = dict.fromkeys(("stage", "detail", "field", "expected", "got", "suffers"), text)
    step = StepReport(stage=text, output=text, conforms=True, score=0, why=text)
    case = CaseReport(
        id=text,
        stage=text,
        change="broke",
        input=text,
        expect={text: text},
        base=[step.model_copy(update={"score": 1, "why": None})],
        head=[step],
    )
    return report(
        "regression",
        blamed,
        blamed=[text],
        errors=[text],
        culprits=[
            Culprit(kind=kind, stages=[text], paths=[text]) for kind in ("stage", "shared edit", "wiring")
        ],
        blocks=[
            Block(rule=rule, where="frozen", stage=text, score="correctness", category=text, cases=[text])
            for rule in choices(Block, "rule")
        ],
        advice=Advice(revert=[text], keep=[text], score=0.9),
        diagnoses=[Diagnosis(kind=kind, count=3, **named) for kind in choices(Diagnosis, "kind")],
        dilution=Dilution(product=0.5, measured=0.6, weakest=text, gain=0.1),
        notes=[
            Note(kind=kind, stage=text, items=[text, text], count=2)
            for kind in choices(Note, "kind")
            if kind not in {"first_config", "base_cannot_run"}
        ],
        cases=[case],
        judge=judge(text, text, status="overdue", month=text),
        config=text,
    )


def choices(model, field):
    return get_args(model.model_fields[field].annotation)
