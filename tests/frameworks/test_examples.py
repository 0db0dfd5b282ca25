"""The examples on real frameworks. `make test-frameworks` builds the environment that they run in."""

import shutil
from pathlib import Path

import pytest

from stageblame.standin.reply import reply as standin
from stageblame.standin.server import serving
from tests.fakes.model import Raw

ROOT = Path(__file__).parents[2]
PROMPTS = {
    "openai_sdk": {"classify": "prompts.py", "prioritise": "prompts.py"},
    "langgraph_graph": {"classify": "graph.py", "prioritise": "graph.py"},
    "dspy_program": {"classify": "program.py", "prioritise": "program.py"},
    "node_command": {"classify": "classify/main.mjs", "prioritise": "prioritise/main.mjs"},
}
HARMFUL = (
    "classify",
    "billing: an invoice, a payment, a refund",
    "payments: an invoice, a payment, a refund",
)
HARMLESS = ("prioritise", "needs an answer", "should be answered")


class Example:
    def __init__(self, project, name):
        self.project = project
        self.name = name
        self.config = ("--config", f"{name}/stageblame.toml")
        for folder in ("cases", name):
            shutil.copytree(ROOT / "fixtures/frameworks" / folder, project.root / folder)
        project.commit()

    def edit(self, stage, old, new):
        self.project.edit(f"{self.name}/{PROMPTS[self.name][stage]}", old, new)

    def check(self, *args):
        return self.project.check(*self.config, *args)


@pytest.fixture(params=PROMPTS)
def example(request, project, monkeypatch):
    environment = ROOT / ".venv-frameworks"
    assert environment.exists(), "Run `make test-frameworks`."
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("DSPY_CACHEDIR", str(project.root.parent / "dspy"))
    return Example(project, request.param)


@pytest.mark.parametrize("edit", [HARMFUL, HARMLESS], ids=["classify", "prioritise"])
def test_editing_one_prompt_touches_exactly_one_stage(example, edit):
    example.edit(*edit)
    stages = example.project.plan(*example.config).report["stages"]
    assert [stage["name"] for stage in stages if stage["changed"]] == [edit[0]]


def test_of_a_harmful_and_a_harmless_edit_only_the_harmful_one_is_blamed(example, monkeypatch):
    example.edit(*HARMFUL)
    example.edit(*HARMLESS)
    with serving() as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        run = example.check()
    assert (run.exit_code, run.report["blamed"]) == (1, ["classify"]), run.stdout + run.stderr
    assert run.report["end_to_end"]["base"] > 0.9
    assert run.stage("classify")["share"]["delta"] < -0.2
    assert run.stage("prioritise")["share"]["delta"] == pytest.approx(0, abs=0.05)
    assert not run.notes("not_separated")

    again = example.check()  # with the model gone
    assert (again.report["blamed"], again.report["end_to_end"]) == (["classify"], run.report["end_to_end"])


def test_a_rate_limit_inside_the_examples_own_call_is_never_a_score(example, model):
    def reply(request):
        if "charged twice" in request.text:
            return Raw(429, {"error": {"message": "Slow down."}}, {"Retry-After": "0.001"})
        return standin([message["content"] for message in request.body["messages"]])

    model.reply = reply
    example.edit(*HARMLESS)
    run = example.check("--frozen-only")
    frozen = run.stage("prioritise")["frozen"]["conformance"]
    assert (frozen["n"], frozen["base"], frozen["head"]) == (29, 1, 1), run.stdout + run.stderr
    assert "429" in run.markdown


def test_a_missing_key_inside_the_examples_own_call_is_never_a_score(example, model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    example.edit(*HARMLESS)
    run = example.check("--frozen-only")
    assert (run.exit_code, run.report["verdict"], run.report["blamed"]) == (2, "error", [])
    assert "OPENAI_API_KEY" in run.markdown
    assert not model.requests
