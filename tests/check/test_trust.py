"""Outages, drift, caps and moved yardsticks never turn into a wrong verdict."""

import json
import shutil

import pytest

from tests.fakes.model import Raw
from tests.toy import Toy

MISSORT = "if n < 14: out['label'] = 'other'"
RETIRED = "Raw(404, {'error': {'message': 'The model `toy` does not exist', 'code': 'model_not_found'}}, {})"


def without_usage(run):
    return {key: value for key, value in run.report.items() if key != "usage"}


def test_a_rerun_gives_the_same_report_and_repeats_no_call(project, toy):
    toy.edit("sort", "if n < 14 or noise < 0.1: out['label'] = 'other'")
    toy.edit("sort", at="three")
    toy.edit("reply", "if noise < 0.05: out['answer'] = '?'")
    first = project.check()
    calls = len(toy.model.requests)
    assert first.report["usage"]["model_calls"] == calls
    assert without_usage(project.check()) == without_usage(first)
    assert len(toy.model.requests) == calls


def test_three_shards_and_one_job_give_the_same_report(project, toy, tmp_path):
    toy.edit("sort", MISSORT)
    toy.edit("reply")
    single = project.check("--cache", tmp_path / "single")
    for shard in (1, 2, 3):
        run = project.check("--shard", f"{shard}/3", "--cache", tmp_path / "sharded")
        assert (run.exit_code, run.report) == (0, None)
    calls = len(toy.model.requests)
    assert without_usage(project.check("--cache", tmp_path / "sharded")) == without_usage(single)
    assert len(toy.model.requests) == 2 * calls_of(single)
    assert len(toy.model.requests) - calls < calls_of(single) / 2


def test_merged_shards_with_one_lost_cost_only_that_shards_calls(project, toy, tmp_path):
    toy.edit("sort", MISSORT)
    single = project.check("--frozen-only", "--cache", tmp_path / "single")
    for shard in (1, 3):
        project.check("--frozen-only", "--shard", f"{shard}/3", "--cache", tmp_path / str(shard))
        shutil.copytree(tmp_path / str(shard), tmp_path / "merged", dirs_exist_ok=True)
    merged = project.check("--frozen-only", "--cache", tmp_path / "merged")
    assert without_usage(merged) == without_usage(single)
    assert calls_of(merged) < calls_of(single) == len(toy.model.requests) / 2


def calls_of(run):
    return run.report["usage"]["model_calls"]


def test_the_checkout_is_left_as_it_was(project, toy):
    toy.edit("sort", MISSORT)
    project.write({"untracked.txt": "mine"})

    def state():
        return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}

    before = state()
    assert project.check().exit_code == 1
    assert state() == before


def test_a_few_unscored_cases_leave_both_sides_and_are_the_only_ones_called_again(project, model):
    toy = Toy(project, model, frozen=40)
    toy.edit("reply")
    toy.provider = "if n == 3: out = outage()"
    run = project.check("--frozen-only")
    assert (run.exit_code, run.stage("reply")["frozen"]["correctness"]["n"]) == (0, 39)
    assert run.notes("unscored")[0]["count"] == 1
    toy.provider = ""
    assert calls_of(project.check("--frozen-only")) == 2


@pytest.mark.parametrize(
    ("frozen", "critical", "lost", "cause"),
    [(20, None, 2, "2 of 20 cases"), (40, "f0", 1, "Critical case f0"), (140, None, 7, "Head left 7 cases")],
)
def test_a_broken_measurement_is_an_error(project, model, frozen, critical, lost, cause):
    toy = Toy(project, model, frozen=frozen)
    toy.change_case("reply.jsonl", critical, critical=True)
    project.commit()
    toy.edit("reply", f"if n < {lost}: out = outage()")
    run = project.check("--frozen-only")
    assert (run.exit_code, run.report["verdict"], run.report["blamed"]) == (2, "error", [])
    assert cause in run.stderr


def test_an_outage_during_confirmation_does_not_withdraw_a_drop(project, toy):
    toy.edit("sort", f"{MISSORT}\nif repeat > 1: out = outage()")
    run = project.check("--frozen-only")
    assert (run.exit_code, bool(run.notes("undecided"))) == (2, True)


def test_when_only_the_base_cannot_run_the_repair_can_merge(project, toy):
    toy.edit("reply", f"out = {RETIRED}")
    project.edit("stageblame.toml", 'name = "reply"', 'name = "reply"\nmodel = { name = "openai:old" }')
    project.commit()
    project.edit("reply.md", f"out = {RETIRED}", "# repaired")
    project.edit("stageblame.toml", "openai:old", "openai:new")
    run = project.check()
    assert (run.exit_code, run.report["verdict"]) == (0, "inconclusive")
    assert (run.report["end_to_end"]["base"], run.report["end_to_end"]["head"]) == (None, 1)
    assert run.notes("base_cannot_run")


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("import absent", "import absent2", "error"),
        ("import absent", "", "inconclusive"),
        ("", "import absent", "regression"),
    ],
)
def test_a_stage_that_fails_to_load(project, toy, base, head, verdict):
    code = "\ndef read(given):\n    return {'n': given['n'], 'fact': 'kept'}\n"
    project.edit("stageblame.toml", 'prompt = "read.md"', 'python = "reader:read"')
    project.commit({"reader.py": base + code})
    project.write({"reader.py": head + code})
    assert project.check("--frozen-only").report["verdict"] == verdict


def test_provider_drift_is_reported_as_drift_and_the_base_is_refreshed(project, toy):
    project.run()
    toy.provider = "if stage == 'sort' and n < 14: out['label'] = 'other'"
    toy.edit("sort")
    run = project.check()
    assert (run.exit_code, run.report["blamed"], bool(run.notes("drift"))) == (0, [], True)
    assert run.report["end_to_end"]["base"] == run.report["end_to_end"]["head"] == pytest.approx(26 / 40)
    again = project.check()
    assert (without_usage(again), calls_of(again)) == (without_usage(run), 0)


def test_drift_in_one_edited_stage_does_not_share_the_blame_for_another(project, model):
    toy = Toy(project, model, frozen=10)
    project.run()
    toy.provider = "if stage == 'sort' and 10 <= n < 26: out['label'] = 'other'"
    toy.edit("sort")
    toy.edit("reply", "if n >= 26: out['answer'] = '?'")
    assert project.check().report["blamed"] == ["reply"]


@pytest.mark.parametrize("only", [[], ["--frozen-only"]])
def test_a_provider_that_has_silently_improved_does_not_hide_a_drop(project, model, only):
    toy = Toy(project, model, frozen=40)
    toy.provider = "if stage == 'sort' and n >= 26: out['label'] = 'other'"
    project.run()
    toy.provider = ""
    toy.edit("sort", "if n < 14: out['label'] = 'other'")
    run = project.check(*only)
    assert (run.exit_code, run.report["blamed"], bool(run.notes("drift"))) == (1, ["sort"], True)
    again = project.check(*only)
    assert (without_usage(again), calls_of(again)) == (without_usage(run), 0)


def test_an_edit_that_fixes_as_many_cases_as_it_breaks_is_neither_a_drop_nor_drift(project, model):
    toy = Toy(project, model, frozen=40)
    toy.edit("sort", "if n >= 26: out['label'] = 'other'")
    project.commit({})
    project.run()
    project.edit("sort.md", "n >= 26", "n < 14")
    run = project.check()
    assert (run.exit_code, run.report["blamed"], run.notes("drift")) == (0, [], [])


@pytest.mark.parametrize("shards", [[], ["1/2", "2/2"]])
def test_a_new_model_version_expires_the_base_before_it_can_hide_a_regression(project, toy, shards):
    toy.provider = MISSORT
    project.run("--stage", "sort")
    toy.provider, toy.model.version = "", "toy-2"
    toy.edit("sort", MISSORT)
    for shard in shards:
        project.check("--frozen-only", "--shard", shard)
    assert project.check("--frozen-only").report["blamed"] == ["sort"]


@pytest.mark.parametrize("cap", [10, 45])
def test_a_drop_that_the_cap_leaves_open_is_an_error(project, toy, cap):
    project.commit(
        {"stageblame.toml": (project.root / "stageblame.toml").read_text() + f"[gate]\nmax_calls = {cap}\n"}
    )
    toy.edit("sort", MISSORT)
    run = project.check("--frozen-only")
    assert (run.exit_code, len(toy.model.requests)) == (2, cap)
    assert "cap on calls" in run.notes("undecided")[0]["items"][0]


def test_a_confirmed_block_stands_when_the_cap_cuts_the_search_for_lines(project, toy):
    toy.edit("sort", MISSORT)
    toy.edit("sort", at="three")
    run = project.check("--frozen-only", "--max-calls", 75)
    assert (run.exit_code, run.report["blamed"], run.stage("sort")["hunks"]) == (1, ["sort"], [])
    assert run.notes("undecided")


def test_a_change_cannot_loosen_its_own_gate_or_metric(project, toy):
    toy.edit("sort", MISSORT)
    project.edit("stageblame.toml", 'type = "accuracy", field = "label"', 'type = "accuracy", field = "n"')
    project.edit("stageblame.toml", "[integration]", "[gate]\nalpha = 0.0001\nmax_calls = 0\n[integration]")
    run = project.check("--frozen-only")
    assert (run.report["blamed"], run.report["alpha"]) == (["sort"], 0.02)
    assert run.notes("yardstick")


def test_moving_the_yardstick_alone_is_said_and_calls_nothing(project, toy):
    toy.change_case("sort.jsonl", "f1", expect={"label": "even"})
    run = project.check()
    assert (run.exit_code, toy.model.requests, run.notes("yardstick")[0]["items"]) == (0, [], ["sort.jsonl"])


@pytest.mark.parametrize(("also", "movement"), [("", "unclear"), (MISSORT, "worse")])
def test_a_migration_blocks_and_compares_each_side_on_its_own_fixtures(project, toy, also, movement):
    toy.edit("sort", f"out['label'] = out['label'] + ' {{{{ kind }}}}'\n{also}")
    rows = [json.loads(line) for line in (project.root / "sort.jsonl").read_text().splitlines()]
    for row in rows:
        row["input"]["kind"] = "number"
        row["expect"]["label"] += " number"
    project.write({"sort.jsonl": rows})
    run = project.check("--frozen-only")
    assert run.exit_code == 1
    assert "igration" in run.markdown.splitlines()[0]
    assert run.stage("sort")["migration"]["correctness"]["movement"] == movement


def test_adding_a_case_does_not_make_a_regression_a_migration(project, toy):
    toy.edit("sort", MISSORT)
    toy.change_case("sort.jsonl", "f19", id="new")
    assert project.check("--frozen-only").stage("sort")["migration"] is None


def test_the_change_that_first_adds_the_config_is_scored_alone_and_passes(project, model):
    empty = project.commit()
    Toy(project, model).edit("sort", MISSORT)
    run = project.check("--base", empty)
    assert (run.report["verdict"], run.report["end_to_end"]["head"]) == ("pass", pytest.approx(26 / 40))
    assert run.notes("first_config")


def test_a_change_that_repairs_a_broken_fixture_file_can_merge(project, toy):
    good = (project.root / "sort.jsonl").read_bytes()
    project.commit({"sort.jsonl": good + b"{oops\n"})
    project.write({"sort.jsonl": good})
    run = project.check()
    assert (run.exit_code, run.report["verdict"]) == (0, "inconclusive")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("sort.jsonl", '"f3"', '"f2"', "sort.jsonl:4"),
        ("sort.md", "# one", "{{ tier }}", "sort.jsonl:1: case f0"),
        ("read.md", "# one", "{{ fact }}", "integration.jsonl:1: case i0"),
        ("integration.jsonl", '"sort"', '"srot"', "Change it to `sort`"),
    ],
)
def test_a_faulty_fixture_is_named_before_any_call(project, toy, file, old, new, message):
    project.edit(file, old, new)
    run = project.check()
    assert (run.exit_code, run.report["verdict"], toy.model.requests) == (2, "error", [])
    assert message in run.stderr


def test_plan_counts_the_calls_of_the_first_look(project, toy):
    toy.edit("sort", "out['extra'] = 1")
    planned = project.plan().report["model_calls"]
    assert toy.model.requests == []
    assert calls_of(project.check()) == planned == 40 + 80 + 80 + 40


def test_cached_answers_do_not_keep_a_retired_model_from_being_replaced(project, toy):
    project.run()
    project.edit("stageblame.toml", "openai:toy", "openai:next")
    answer = toy.model.reply
    toy.provider = 'if stage == "sort" and n < 12: out["label"] = "none"'
    gone = Raw(404, {"error": {"message": "The model is retired", "code": "model_not_found"}})
    toy.model.reply = lambda request: gone if request.body["model"] == "toy" else answer(request)

    run = project.check()

    assert (run.exit_code, run.report["verdict"]) == (0, "inconclusive")
    assert "retired" in run.notes("base_cannot_run")[0]["items"][0]


def test_repairing_a_rare_branch_does_not_switch_off_the_comparison(project, toy):
    branch = '[[stages]]\nname = "rare"\npython = "rare:handle"\nwhen = "input.n == `0`"\n\n'
    project.edit("stageblame.toml", '[[stages]]\nname = "reply"', f'{branch}[[stages]]\nname = "reply"')
    project.commit({"rare.py": "def handle(given): raise ValueError"})
    project.write({"rare.py": "def handle(given): return given"})
    toy.edit("reply", 'if n >= 20: out["answer"] = "none"')

    run = project.check()

    assert (run.exit_code, run.report["blamed"]) == (1, ["reply"])


def test_an_unscored_draw_does_not_clear_a_critical_case(project, model):
    toy = Toy(project, model, frozen=60)
    rows = [json.loads(line) for line in (project.root / "read.jsonl").read_text().splitlines()]
    project.commit({"read.jsonl": [row | {"critical": True} for row in rows]})
    # Each of these cases fails only once, as many as the edit fixes, so that no mean falls.
    toy.provider = """
edited = stage == "read" and "new" in dir()
if edited and n == 0: out = Raw(400, {"error": {"message": "no"}}) if repeat == 2 else {"n": -1}
if edited and 1 <= n <= 20 and repeat == 1: out = {"n": -1}
if not edited and n > 20 and repeat == 1: out = {"n": -1}
"""
    toy.edit("read", "new = 1")

    run = project.check("--frozen-only")

    assert [(block["rule"], block["cases"]) for block in run.report["blocks"]] == [("critical", ["f0"])]


@pytest.mark.slow
def test_a_block_is_blamed_on_its_stage_even_if_the_cap_cuts_the_next_confirmation(project, toy):
    toy.edit("reply", 'if n < 12: out["answer"] = "none"')
    first_look = project.plan().report["model_calls"]
    runs = (
        project.check("--max-calls", cap, "--cache", project.root.parent / str(cap))
        for cap in range(first_look, first_look + 400, 20)
    )

    run = next(run for run in runs if run.report["blocks"])

    assert run.notes("undecided")
    assert (run.report["verdict"], run.report["blamed"]) == ("regression", ["reply"])
