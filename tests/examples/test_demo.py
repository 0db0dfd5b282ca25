import json
import tempfile
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from stageblame import cli
from stageblame.jobs.demo import build_repository, stand_in
from tests.fakes.model import Raw


def demo(*args):
    return CliRunner().invoke(cli.main, ["demo", *map(str, args)], catch_exceptions=False)


def stages(report):
    return SimpleNamespace(**{stage["name"]: stage for stage in report["stages"]})


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where temporary files go."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.slow
def test_the_demo_blames_one_line_of_the_classifier_and_leaves_nothing_behind(tmp_path, scratch, model):
    out = tmp_path / "out"
    result = demo("--json", out / "r.json", "--markdown", out / "r.md", "--html", out / "r.html")

    assert result.exit_code == 0, result.stderr
    assert "stand-in" in result.stderr
    report = json.loads((out / "r.json").read_text())
    stage = stages(report)
    assert (report["verdict"], report["blamed"]) == ("regression", ["classify"])
    assert report["end_to_end"]["base"] == pytest.approx(0.9, abs=0.02)
    assert report["end_to_end"]["delta"] == pytest.approx(-0.07, abs=0.015)
    assert stage.classify["frozen"]["correctness"]["movement"] == "worse"
    assert stage.extract["frozen"] is stage.normalise["frozen"] is None
    assert [(hunk["start"], hunk["end"]) for hunk in stage.classify["hunks"] if hunk["guilty"]] == [(8, 8)]
    assert (report["advice"]["revert"], report["advice"]["keep"]) == (["classify"], ["draft"])
    assert "renewal_question" in (out / "r.md").read_text()
    assert "classify" in (out / "r.html").read_text()

    assert not model.requests, "the user's own provider was called"
    assert not list(scratch.iterdir())
    assert not (tmp_path / "user-cache").exists()


@pytest.mark.slow
def test_the_handoff_passes_its_own_fixtures_and_the_kept_repository_can_be_edited(tmp_path, monkeypatch):
    kept = tmp_path / "my demo"
    result = demo("handoff", "--keep", kept, "--json", tmp_path / "r.json")

    assert result.exit_code == 0, result.stderr
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["blamed"] == ["extract"]
    assert stages(report).extract["frozen"]["correctness"]["head"] == 1
    assert report["end_to_end"]["delta"] == pytest.approx(-0.17, abs=0.02)
    assert f"cd '{kept}'" in result.stderr
    assert "-m stageblame.standin" in result.stderr

    monkeypatch.chdir(kept)
    prompt = kept / "prompts" / "extract.md"
    prompt.write_text(prompt.read_text().replace("Ledger, Payroll, Rota or Vault", "Ledger or Payroll"))
    with stand_in():
        edited = CliRunner().invoke(cli.main, ["check", "--frozen-only"])
    assert edited.exit_code == 1


def test_a_folder_that_is_not_empty_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result = demo("--keep", tmp_path)

    assert result.exit_code == 2
    assert "is not empty" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_real_model_is_called_with_the_users_key_and_its_refusal_is_exit_2(model):
    model.reply = lambda request: Raw(401, {"error": {"message": "Incorrect API key"}}, {})
    result = demo("--model", "openai:gpt-5-mini")

    assert result.exit_code == 2
    assert "stand-in" not in result.stderr
    assert {request.body["model"] for request in model.requests} == {"gpt-5-mini"}


def test_the_commits_are_the_same_whatever_the_users_git_settings(tmp_path, monkeypatch):
    plain = build_repository(tmp_path / "plain")
    settings = tmp_path / "gitconfig"
    settings.write_text("[commit]\ngpgsign = true\n[user]\nuseConfigOnly = true\n[core]\nautocrlf = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "plain" / ".git"))

    assert build_repository(tmp_path / "fussy") == plain
    assert (tmp_path / "fussy" / ".git").is_dir()
