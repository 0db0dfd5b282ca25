"""Labels and replay, on a scripted pipeline: read, sort, reply."""

import json

import pytest

WRONG_LABEL = 'if n == 1: out["label"] = "even"'


def keep_labels(project, *stages):
    cases = map(json.loads, (project.root / "integration.jsonl").read_text().splitlines())
    rows = [case | {"expect": {stage: case["expect"][stage] for stage in stages}} for case in cases]
    project.write({"integration.jsonl": rows})


def only_run(result):
    assert result.exit_code == 0, result.stderr
    (run,) = result.report["runs"]
    return run


def test_a_healthy_pipeline_has_nothing_to_explain_and_shares_the_cache_of_run(project, toy):
    project.run()
    result = project.explain()
    assert (result.exit_code, result.report["runs"], result.report["usage"]["model_calls"]) == (0, [], 0)
    assert result.stdout.startswith("None of 4 runs scores under 50")


@pytest.mark.parametrize("evidence", ["labels", "replay"])
def test_the_first_wrong_stage_is_named_and_not_the_one_that_passes_the_fault_on(project, toy, evidence):
    toy.edit("sort", WRONG_LABEL)
    run = only_run(project.explain("--evidence", evidence))
    assert (run["id"], run["stage"], run["evidence"]) == ("i1", "sort", evidence)


def test_a_stage_is_not_named_when_the_one_before_it_has_no_label(project, toy):
    toy.edit("sort", WRONG_LABEL)
    keep_labels(project, "read", "reply")
    result = project.explain()
    run = only_run(result)
    assert run["stage"] is None
    assert [finding["suspects"] for finding in run["findings"]] == [["sort", "reply"]] * 2
    assert "it suggests sort or reply" in result.stdout


def test_a_stage_is_not_named_when_it_was_handed_a_value_that_no_label_covers(project, toy):
    toy.edit("read", 'if n == 1: out["hint"] = "it must be an even number"')
    toy.edit("sort", 'if n == 1: out["label"] = hint.split()[-2]')
    result = project.explain()
    run = only_run(result)
    assert (run["stage"], [each["suspects"] for each in run["findings"]]) == (None, [["read", "sort"]] * 2)
    assert "hint from read, which no label covers" in run["findings"][0]["detail"]
    assert "In 1 run the evidence suggests read or sort." in result.stdout


@pytest.mark.parametrize("value", ["n", "0.9"], ids=["copied from its input", "also in runs that end well"])
def test_an_unlabelled_value_that_is_known_to_be_sound_casts_no_doubt(project, toy, value):
    toy.edit("read", f'out["extra"] = {value}')
    toy.edit("sort", WRONG_LABEL)
    assert only_run(project.explain())["stage"] == "sort"


def test_a_fresh_draw_finds_the_stage_that_slipped_with_no_label_to_go_by(project, toy):
    toy.edit("sort", 'if n == 1 and repeat == 1: out["label"] = "even"')
    keep_labels(project, "reply")
    run = only_run(project.explain())
    assert (run["stage"], run["evidence"]) == ("sort", "replay")
    assert "drawn afresh the run recovers 4 times of 4" in run["findings"][-1]["detail"]


def test_a_repair_gets_no_credit_for_a_run_that_recovers_anyway(project, toy):
    toy.edit("read", 'out["fact"] = "harmlessly reworded"')
    toy.edit("reply", 'if n == 1 and repeat == 1: out["answer"] = "even"')
    assert only_run(project.explain("--evidence", "labels"))["stage"] == "read"
    assert only_run(project.explain("--evidence", "replay"))["stage"] == "reply"


def test_by_default_a_miss_that_good_runs_share_is_not_blamed(project, toy):
    toy.edit("read", 'out["fact"] = "harmlessly reworded"')
    toy.edit("sort", WRONG_LABEL)
    run = only_run(project.explain())
    assert (run["stage"], run["evidence"]) == ("sort", "replay")

    toy.edit("reply", 'if n == 1: out["answer"] = "wrong whatever it is given"', at="two")
    toy.change_case("integration.jsonl", "i1", expect={"read": {"fact": "kept"}, "reply": ["unmet"]})
    assert only_run(project.explain())["stage"] is None


def test_a_partial_label_repairs_its_keys_and_keeps_the_others(project, toy):
    toy.edit("sort", WRONG_LABEL)
    expect = {"read": {"n": 1}, "sort": "odd", "reply": {"answer": "odd"}}
    toy.change_case("integration.jsonl", "i1", expect=expect)
    assert only_run(project.explain("--evidence", "replay"))["stage"] == "sort"


@pytest.mark.parametrize("evidence", ["self-grades", "labels", "replay"])
def test_a_stage_that_breaks_its_contract_is_named_whatever_the_evidence(project, toy, evidence):
    toy.edit("sort", 'if n == 1: out = "no JSON"')
    run = only_run(project.explain("--evidence", evidence))
    assert (run["stage"], run["evidence"], run["score"]) == ("sort", "failure", 0)


def test_a_failure_that_an_earlier_stage_caused_is_put_down_to_that_stage(project, toy):
    toy.edit("read", 'if n == 1: out["fact"] = "lost"')
    toy.edit("sort", 'if fact == "lost": out = "no JSON"')
    assert only_run(project.explain())["stage"] == "read"


def test_an_outage_in_a_replay_is_an_error_and_blames_nobody(project, toy):
    toy.edit("sort", WRONG_LABEL)
    toy.edit("reply", 'if n == 1 and label == "odd": out = outage()')
    result = project.explain("--evidence", "replay")
    assert (result.exit_code, result.report["runs"][0]["stage"]) == (2, None)
    assert "1 of 1 runs went unscored" in result.stderr


def test_an_outage_in_the_first_runs_is_an_error_and_not_a_low_score(project, toy):
    toy.edit("sort", "if n == 1: out = outage()")
    result = project.explain()
    assert (result.exit_code, result.report["runs"]) == (2, [])
    assert "1 of 4 cases in the integration set could not be scored" in result.stderr


def test_a_run_with_no_label_for_its_result_is_counted_apart(project, toy):
    toy.change_case("integration.jsonl", "i1", expect={"read": {"n": 1}})
    result = project.explain()
    assert (result.report["scored"], "1 run was left out: no label" in result.stdout) == (3, True)


def test_runs_that_nothing_scores_are_an_error(project, toy):
    keep_labels(project, "read")
    result = project.explain()
    assert (result.exit_code, toy.model.requests) == (2, [])
    assert "an `expect` for `reply`" in result.stderr

    project.edit("stageblame.toml", '[integration]\nfixtures = "integration.jsonl"', "")
    assert "add [integration]" in project.explain().stderr


def test_a_repair_reaches_the_users_own_orchestrator_in_the_type_that_it_expects(project):
    project.commit(
        {
            "stageblame.toml": """
                rubric = { sums = "Right." }
                stages = [
                    { name = "count", python = "shop:count", self_grade = true },
                    { name = "price", python = "shop:price" },
                ]
                integration = { fixtures = "orders.jsonl", python = "shop:bill" }
            """,
            "shop.py": """
                from dataclasses import dataclass

                @dataclass
                class Count:
                    items: int

                def count(order): return {"output": Count(len(set(order))), "grades": {"sums": 5}}
                def price(items): return items * 3
                def bill(order): return price(count(order)["output"].items)
            """,
            "orders.jsonl": [
                {"id": "twice", "input": {"order": "aab"}, "expect": {"count": {"items": 3}, "price": 9}}
            ],
        }
    )
    assert only_run(project.explain("--evidence", "replay"))["stage"] == "count"
