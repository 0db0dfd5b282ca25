"""Blame follows the edit, not the place where the symptom lands."""

import pytest

from tests.toy import CONFIG, Toy, label

MISSORT = "if 20 <= n < 34: out['label'] = 'other'"  # on no frozen case, so only swaps can tell


def shares(run):
    return {
        stage["name"]: round(stage["share"]["delta"] * 40, 6)
        for stage in run.report["stages"]
        if stage["share"]
    }


def test_a_changed_stage_that_only_received_worse_input_is_not_blamed(project, toy):
    toy.edit("sort", MISSORT)
    toy.edit("reply")
    run = project.check()
    assert run.report["blamed"] == ["sort"]
    assert shares(run) == {"sort": -14, "reply": 0}
    assert run.report["advice"] == {"revert": ["sort"], "keep": ["reply"], "score": 1}


def test_no_swap_runs_when_nothing_blocks(project, toy):
    toy.edit("read", "out['extra'] = 1")
    toy.edit("reply")
    assert shares(project.check()) == {}
    assert (toy.calls("read"), toy.calls("sort"), toy.calls("reply")) == (120, 80, 120)


def test_two_culprits_are_both_named_worst_first(project, model):
    toy = Toy(project, model, frozen=10)
    toy.edit("sort", "if 10 <= n < 22: out['label'] = 'other'")
    toy.edit("reply", "if n >= 22: out['answer'] = '?'")
    toy.edit("read")
    run = project.check()
    assert run.report["blamed"] == ["reply", "sort"]
    assert [culprit["kind"] for culprit in run.report["culprits"]] == ["stage", "stage"]


def test_two_edits_that_break_the_same_cases_are_both_named(project, toy):
    toy.edit("sort", MISSORT)
    toy.edit("reply", "if 20 <= n < 34: out['answer'] = '?'")
    run = project.check()
    assert run.report["advice"]["revert"] == ["sort", "reply"]
    assert [culprit["kind"] for culprit in run.report["culprits"]] == ["stage", "stage"]


def test_edits_that_hurt_only_together_are_a_pair(project, toy):
    toy.edit("read", "if n < 14: out['note'] = 'new'")
    toy.edit("sort", "if 'note' in input: out['label'] = 'other'")
    toy.edit("reply")
    run = project.check()
    assert run.report["culprits"] == [
        {"kind": "pair", "stages": ["read", "sort"], "paths": ["read.md", "sort.md"]}
    ]
    assert (len(run.report["advice"]["revert"]), run.report["advice"]["score"]) == (1, 1)


def test_an_edit_that_another_makes_safe_is_not_blamed_for_its_share(project, toy):
    toy.edit("sort", "if 'renamed' in input: out['label'] = 'other'")
    project.commit()
    toy.edit("read", "out['renamed'] = 1")
    project.edit("sort.md", "if 'renamed' in input: out['label'] = 'other'", "# copes")
    toy.edit("reply", "if 20 <= n < 34: out['answer'] = '?'")
    run = project.check()
    assert shares(run)["read"] < shares(run)["reply"]
    assert run.report["blamed"] == ["reply"]


def test_a_handoff_names_the_field_and_the_stage_that_suffers(project, toy):
    toy.edit("read", "out['lang'] = 'en'")
    toy.edit("sort", "if input.get('lang', 'en') is None: out['label'] = 'other'")
    project.commit()
    toy.edit("read", "if n < 14: out['lang'] = None", at="two")
    run = project.check()
    assert (run.report["blamed"], run.stage("read")["frozen"]["correctness"]["head"]) == (["read"], 1)
    [found] = run.report["diagnoses"]
    assert (found["kind"], found["field"], found["suffers"], found["count"]) == (
        "handoff",
        "lang",
        "sort",
        14,
    )


def test_a_fault_that_a_later_stage_makes_up_for_still_blocks(project, toy):
    toy.edit("read", "if 20 <= n < 34: out['fact'] = 'lost'")
    toy.edit("reply")
    run = project.check()
    assert (run.report["blamed"], run.report["end_to_end"]["delta"]) == (["read"], 0)
    assert ("compensation", 14) in [(found["kind"], found["count"]) for found in run.report["diagnoses"]]


def test_a_helpful_edit_does_not_hide_a_harmful_one_and_is_credited(project, toy):
    toy.edit("reply", "if n < 14: out['answer'] = '?'")
    project.commit()
    project.edit("reply.md", "if n < 14: out['answer'] = '?'", "# repaired")
    toy.edit("sort", MISSORT)
    run = project.check()
    assert (run.report["blamed"], run.report["end_to_end"]["delta"]) == (["sort"], 0)
    assert run.stage("reply")["share"]["movement"] == "better"
    assert run.report["advice"] == {"revert": ["sort"], "keep": ["reply"], "score": 1}


def test_one_shared_edit_gets_one_piece_of_advice(project, toy):
    for stage in ("sort", "reply"):
        toy.edit(stage, "{% include 'shared.md' %}")
    project.commit({"shared.md": "# shared"})
    project.write({"shared.md": "if stage == 'sort' and n < 14: out['label'] = 'other'"})
    run = project.check()
    assert run.report["culprits"] == [{"kind": "shared edit", "stages": ["sort"], "paths": ["shared.md"]}]
    assert run.report["advice"] == {"revert": ["sort", "reply"], "keep": [], "score": 1}


def test_a_change_of_order_is_an_edit_of_its_own(project, toy):
    top, read, sort, reply = CONFIG.split("[[stages]]")
    toy.edit("read", "out['label'] = 'unsorted'")
    project.commit()
    project.write({"stageblame.toml": "[[stages]]".join([top, sort, read, reply])})
    toy.edit("reply")
    run = project.check()
    assert (run.exit_code, run.report["blamed"]) == (1, [])
    assert [culprit["kind"] for culprit in run.report["culprits"]] == ["wiring"]


def test_a_stage_added_at_the_end_is_measured_end_to_end(project, toy):
    added = '[[stages]]\nname = "polish"\npython = "polish:polish"\n\n[integration]'
    project.edit("stageblame.toml", "[integration]", added)
    project.write({"polish.py": "def polish(given):\n    return {} if given['n'] < 14 else given\n"})
    toy.edit("sort")
    run = project.check()
    assert (run.report["blamed"], run.report["end_to_end"]["head"]) == (["polish"], pytest.approx(26 / 40))


def test_removing_a_stage_that_was_needed_is_blamed_on_the_removal(project, toy):
    top, read, _, reply = CONFIG.split("[[stages]]")
    toy.edit("read", "out['label'] = 'unsorted'")
    project.commit()
    project.write({"stageblame.toml": "[[stages]]".join([top, read, reply])})
    project.write({"integration.jsonl": [{"id": "i0", "input": {"n": 0}}]})
    run = project.check()
    assert (run.report["blamed"], run.stage("sort")["status"]) == (["sort"], "removed")


def test_the_guilty_line_comes_first_among_four_edits(project, toy):
    for at in ("one", "two", "four"):
        toy.edit("sort", f"# {at}, reworded", at=at)
    toy.edit("sort", "if n < 14: out['label'] = 'other'", at="three")
    guilty, *others = project.check("--frozen-only").stage("sort")["hunks"]
    assert (guilty["path"], guilty["start"], guilty["end"], guilty["guilty"]) == ("sort.md", 7, 7, True)
    assert (guilty["delta"], guilty["restore"].strip()) == (pytest.approx(-0.7), "# three")
    assert [(hunk["delta"], hunk["guilty"]) for hunk in others] == [(0, False)] * 3


def test_edits_that_do_not_render_apart_are_tried_together(project, toy):
    toy.edit("sort", "{% set limit = 14 %}#", at="one")
    toy.edit("sort", "# reworded", at="two")
    toy.edit("sort", "if n < {{ limit }}: out['label'] = 'other'", at="four")
    hunks = project.check("--frozen-only").stage("sort")["hunks"]
    guilty = {hunk["start"] for hunk in hunks if hunk["guilty"]}
    assert 9 in guilty
    assert 5 not in guilty


def test_a_drop_spread_over_all_cases_is_confirmed_on_the_whole_set(project, model):
    Toy(project, model, frozen=150).edit("reply", "if noise < 0.1: out['answer'] = '?'")
    assert project.check("--frozen-only").report["blamed"] == ["reply"]


def test_a_graded_score_with_many_small_losses_and_a_large_gain_does_not_block(project, toy):
    project.edit(
        "stageblame.toml", 'metric = { type = "accuracy", field = "label" }', 'metric = "grader:grade"'
    )
    toy.edit("sort", "out['worth'] = 0.9 if n else 0")
    project.commit({"grader.py": "def grade(input, output, expect):\n    return output['worth']\n"})
    project.edit("sort.md", "0.9 if n else 0", "0.85 if n else 0.5")
    run = project.check("--frozen-only")
    assert run.stage("sort")["frozen"]["correctness"]["delta"] < 0
    assert run.exit_code == 0


def test_harm_to_a_branch_that_never_reaches_the_last_stage_blocks(project, toy):
    project.edit("stageblame.toml", 'name = "reply"', 'name = "reply"\nwhen = "input.n < `20`"')
    cases = [
        {
            "id": f"i{n}",
            "input": {"n": n},
            "expect": {"reply": {"n": n}} if n < 20 else {"sort": {"label": label(n)}},
        }
        for n in range(40)
    ]
    toy.edit("sort", 'if fact != "kept": out["label"] = "none"')
    project.commit({"integration.jsonl": cases})
    toy.edit("read", 'if n >= 20: out["fact"] = "lost"')

    run = project.check()

    assert run.report["end_to_end"]["delta"] == 0
    assert (run.report["blamed"], run.report["blocks"][0]["stage"]) == (["read"], "sort")


def test_the_advice_does_not_keep_an_edit_that_needs_the_reverted_one(project, toy):
    project.edit(
        "stageblame.toml", 'name = "reply"', 'name = "reply"\ninput = { n = "sort.n", label = "sort.label" }'
    )
    project.commit()
    toy.edit("sort", 'out["kind"] = out.pop("label")')
    project.edit("stageblame.toml", "sort.label", "sort.kind")

    run = project.check()

    assert run.report["blamed"] == ["sort"]
    assert run.report["advice"] == {"revert": ["sort", "reply"], "keep": [], "score": 1.0}


def test_a_stage_that_an_earlier_failure_cut_off_is_not_said_to_skip_its_cases(project, toy):
    toy.edit("read", "if n >= 20: out = 'not JSON'")
    toy.edit("reply", "if n < 10: out['answer'] = '?'")
    run = project.check()
    assert {(found["stage"], found["kind"], found["count"]) for found in run.report["diagnoses"]} == {
        ("read", "structure", 20),
        ("reply", "content", 10),
    }
