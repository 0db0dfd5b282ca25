"""The heading, the rows and the notes claim what was measured, and no more."""

import json

import pytest

from stageblame.report import figures
from tests.toy import Toy, label


def rewrite(project, file, change):
    rows = map(json.loads, (project.root / file).read_text().splitlines())
    project.write({file: [change(row) for row in rows]})


def unlabel(project, stage):
    project.edit("stageblame.toml", f'fixtures = "{stage}.jsonl"\nmetric = {{ type = "exact" }}', "")
    rewrite(project, "integration.jsonl", lambda row: row | {"expect": row["expect"] | {stage: {}}})


def heading(run):
    return next(line for line in run.markdown.splitlines() if line.startswith("###"))


def test_a_block_on_the_whole_chain_s_conformance_has_its_numbers(project, toy):
    toy.edit("reply", 'if n >= 30 and "extra" in input: out = "not JSON"')
    project.commit()
    toy.edit("sort", 'out["extra"] = 1')

    run = project.check()

    assert run.report["end_to_end_conformance"]["delta"] == -0.25
    assert "loses 25.0 points of conformance end to end: 100.0 → 75.0 over 40 cases" in run.markdown


def test_a_prompt_that_never_sees_its_input_is_warned_of_but_is_no_error(project, toy):
    project.write({"reply.md": "Answer the customer."})
    toy.model.reply = lambda request: {"n": 0}

    plan, run = project.plan(), project.check("--frozen-only")

    assert "never sees a case" in " ".join(plan.stdout.split())
    assert "The prompt of `reply` has no variable" in run.markdown
    assert (plan.exit_code, run.exit_code) == (0, 0)


def test_an_edit_to_a_stage_that_no_case_reaches_is_inconclusive(project, model):
    Toy(project, model, cases=80)
    project.edit(
        "stageblame.toml",
        "[integration]",
        '[[stages]]\nname = "vip"\nprompt = "vip.md"\nwhen = "input.vip"\n[integration]',
    )
    project.commit({"vip.md": "{{ input }}"})
    project.write({"vip.md": "Be rude to {{ input }}"})

    run = project.check()

    assert (run.report["verdict"], run.notes("not_measured")[0]["items"]) == ("inconclusive", ["vip"])


def test_a_pass_on_conformance_alone_says_so(project, model):
    toy = Toy(project, model, cases=80)
    unlabel(project, "reply")
    project.commit()
    toy.edit("reply", 'out["answer"] = "none"')

    run = project.check()

    assert heading(run).endswith("No regression seen in `reply`")
    assert run.notes("only_conformance")[0]["items"] == ["reply"]


def test_a_few_labels_in_a_large_set_are_not_called_a_small_set(project, toy):
    rewrite(
        project,
        "integration.jsonl",
        lambda row: row if row["input"]["n"] < 3 else row | {"expect": {"reply": row["expect"]["reply"]}},
    )
    project.commit()
    toy.edit("sort")

    assert "In the integration set, `sort` is scored on only 3 cases" in project.check().markdown


def test_a_clear_drop_that_was_left_undecided_is_not_shown_as_no_change(project, toy):
    toy.edit("reply", 'out["answer"] = "none"')

    run = project.check("--max-calls", project.plan().report["model_calls"])

    assert run.report["verdict"] == "error"
    assert (run.markdown.count("seems worse"), run.markdown.count("no change seen")) == (2, 0)


def test_new_labels_that_only_the_integration_set_has_are_a_migration_and_no_fault(project, toy):
    toy.edit("sort", 'if n >= 28: out["label"] = "large"')
    large = {"sort": {"label": "large"}, "reply": {"answer": "large"}}
    rewrite(
        project, "integration.jsonl", lambda row: row | {"expect": large} if row["input"]["n"] >= 28 else row
    )

    run = project.check()

    assert "Migration of `sort`" in heading(run)
    assert (run.exit_code, run.stage("sort")["migration"]["correctness"]["delta"]) == (1, 0)
    assert (run.report["diagnoses"], run.report["advice"], run.stage("sort")["hunks"]) == ([], None, [])


@pytest.mark.parametrize(
    ("also", "quality"), [("", "no fall in quality"), ("n < 12 or ", "quality also fell")]
)
def test_new_labels_for_the_chain_s_result_alone_are_a_migration(project, toy, also, quality):
    def results(answer):
        rewrite(
            project,
            "integration.jsonl",
            lambda row: row | {"expect": {"output": {"answer": answer(row["input"]["n"])}}},
        )

    project.edit("stageblame.toml", 'fixtures = "sort.jsonl"\n', "")
    results(label)
    project.commit()
    toy.edit("sort", f'if {also}n >= 24: out["label"] = "large"')
    results(lambda n: "large" if n >= 24 else label(n))

    run = project.check()

    assert (run.exit_code, run.report["advice"], run.stage("sort")["hunks"]) == (1, None, [])
    assert "Migration of `sort`" in heading(run)
    assert quality in heading(run)


def test_a_stage_that_is_skipped_is_not_called_wrong(project, toy):
    project.edit("stageblame.toml", 'name = "reply"', 'name = "reply"\nwhen = "input.n < `28`"')

    assert "`reply` no longer runs on 12 cases where something is expected" in project.check().markdown


def test_one_figure_reached_by_two_sums_is_rounded_alike():
    assert str(figures.signed(0.8875 - 1)) == str(figures.signed(-0.75 * 12 / 80))
