import shutil
from pathlib import Path

import pytest

from stageblame.standin.server import serving
from tests.toy import Toy
from tests.upkeep.desk import record, rows, sample

SUPPORT = Path(__file__).parents[2] / "fixtures" / "support"


@pytest.fixture
def support(project, monkeypatch):
    shutil.copytree(SUPPORT, project.root, dirs_exist_ok=True)
    for path in Path("fixtures").iterdir():
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:40]))
    project.commit()
    with serving() as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield project


def test_a_key_gained_and_a_key_lost_are_named_by_the_comment_and_by_drift(support):
    assert support.run("--ledger", "../ledger.jsonl").report["rot"] == []
    assert support.cli("fixtures", "drift", "../ledger.jsonl").exit_code == 0

    support.edit("support/accounts.py", '"invoice": facts["invoice"]', '"region": "eu"')
    comment = support.check("--ledger", "../ledger.jsonl").markdown
    assert (
        "This change makes the input of `draft` unlike its frozen set: `account.region` is new, "
        "in 100% of inputs; `account.invoice` is gone, but in 100% of the set."
    ) in comment
    drift = support.cli("fixtures", "drift", "../ledger.jsonl")
    assert drift.exit_code == 1
    assert "account.region is new" in drift.stdout
    assert "account.invoice is gone" in drift.stdout


def test_rot_that_the_base_already_has_is_not_laid_on_the_change(project, model):
    toy = Toy(project, model, cases=20)
    toy.edit("sort")
    result = project.check()
    assert result.exit_code == 0
    assert (
        "The frozen set of `sort` no longer looks like its input in the chain: `label` is gone"
        in result.markdown
    )
    assert "The fixtures of `read` and `reply` had already rotted, but no score" in result.markdown
    assert not any(rot["new"] for rot in result.report["rot"])


def test_a_runs_ledger_has_every_stage_with_its_errors_and_gives_back_the_integration_set(project, model):
    Toy(project, model, cases=5, frozen=1).edit("sort", "if n == 3: out = 'not JSON'")
    project.run("--ledger", "ledger.jsonl")
    ledger = rows(Path("ledger.jsonl"))
    assert [row["stage"] for row in ledger if row["run"] == "i0"] == ["read", "sort", "reply"]
    assert [(row["run"], row["stage"]) for row in ledger if "error" in row] == [("i3", "sort")]
    sample(project, "--integration", size=5)
    assert sorted(rows(Path("new.jsonl")), key=lambda case: case["id"]) == rows(Path("integration.jsonl"))


def test_a_production_ledger_is_not_written_over(project, model):
    Toy(project, model, cases=1, frozen=1)
    project.write({"ledger.jsonl": [record(1)]})
    assert project.run("--ledger", "ledger.jsonl").exit_code == 2
    assert (rows(Path("ledger.jsonl")), model.requests) == ([record(1)], [])


@pytest.mark.parametrize("metric", ["exact", "rubric", "metrics:anything"])
def test_a_proposed_label_counts_towards_no_metric_and_the_report_says_so(project, model, metric):
    model.reply = lambda request: "wrong"
    config = f"""
        model = "openai:toy"
        judge.model = "openai:judge"
        rubric.tone = "Kind."
        integration.fixtures = "runs.jsonl"
        stages = [{{ name = "draft", prompt = "draft.md", fixtures = "draft.jsonl", metric = "{metric}" }}]
    """
    project.commit(
        {
            "stageblame.toml": config,
            "draft.md": "{{ input }}",
            "metrics.py": "def anything(input, output, expect): return True",
            "draft.jsonl": [{"id": "a", "input": "Hi", "proposed": "Hello"}],
            "runs.jsonl": [{"id": "a", "input": "Hi", "proposed": {"draft": "Hello"}}],
        }
    )
    project.write({"draft.md": "Say {{ input }}"})
    result = project.check()
    assert [result.stage("draft")[where]["correctness"] for where in ("frozen", "in_chain")] == [None, None]
    assert result.stage("draft")["frozen"]["conformance"]["n"] == 1
    assert [note["count"] for note in result.notes("unreviewed")] == [1, 1]
    assert "Correctness leaves out 1 case of the frozen set of `draft`" in result.markdown
