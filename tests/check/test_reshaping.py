"""Changes to which stages there are, and to what they are called."""

import pytest

from stageblame.config.expressions import with_roots_renamed

WIRED = 'name = "reply"\ninput = { n = "read.n", label = "sort.label" }\nwhen = "sort.n >= `0`"'


def rename_sort(project):
    project.edit("stageblame.toml", 'name = "sort"', 'name = "triage"')
    project.edit("stageblame.toml", '"sort.label"', '"triage.label"')
    project.edit("stageblame.toml", '"sort.n', '"triage.n')
    project.edit("integration.jsonl", '"sort"', '"triage"')


@pytest.fixture
def wired(project, toy):
    project.edit("stageblame.toml", 'name = "reply"', WIRED)
    project.commit()
    return toy


def test_a_rename_touches_only_its_stage_and_moves_no_yardstick(project, wired):
    rename_sort(project)
    project.git("mv", "sort.md", "triage.md")
    project.git("mv", "sort.jsonl", "triage.jsonl")
    project.edit("stageblame.toml", '"sort.', '"triage.')

    plan = project.plan().report

    assert {stage["name"]: stage["reasons"] for stage in plan["stages"]} == {
        "read": [],
        "triage": ["it was renamed from sort"],
        "reply": [],
    }
    assert plan["notes"] == []


@pytest.mark.parametrize("options", [[], ["--frozen-only"]])
def test_a_stage_cannot_shed_its_fixtures_by_a_new_name(project, wired, options):
    rename_sort(project)
    wired.edit("sort", 'if n < 12: out["label"] = "none"')

    run = project.check(*options)

    assert (run.exit_code, run.report["blamed"]) == (1, ["triage"])
    assert run.stage("triage")["frozen"]["correctness"]["delta"] == pytest.approx(-0.6)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("sort.sort", '"new-name".sort'),
        ("\"sort\".label == 'sort'", "\"new-name\".label == 'sort'"),
        ("{sort: sort, all: read[?sort].sort}", '{sort: "new-name", all: read[?sort].sort}'),
        ("read.sort", "read.sort"),
        ("sort(sort.items)", 'sort("new-name".items)'),
    ],
)
def test_only_the_stage_is_renamed_in_an_expression(before, after):
    assert with_roots_renamed(before, {"sort": "new-name"}) == after


def score_the_output_of(project, stage):
    project.edit("stageblame.toml", "[integration]", f'[integration]\noutput = "{stage}.n"')
    project.write(
        {
            "integration.jsonl": [
                {"id": f"i{n}", "input": {"n": n}, "expect": {"output": n}} for n in range(40)
            ]
        }
    )
    project.commit()


def test_the_result_follows_a_stage_added_at_the_end(project, toy):
    score_the_output_of(project, "reply")
    polish = '[[stages]]\nname = "polish"\nprompt = "polish.md"\ncontract = "contract.json"\n'
    project.edit(
        "stageblame.toml", '[integration]\noutput = "reply.n"', f'{polish}[integration]\noutput = "polish.n"'
    )
    project.write({"polish.md": "{{ input | tojson }}\nstage = 'read'\nif n < 20: out['n'] = -1"})

    run = project.check()

    assert (run.report["blamed"], run.report["end_to_end"]["delta"]) == (["polish"], -0.5)
    assert not run.notes("yardstick")


def test_a_change_cannot_point_the_result_away_from_the_stage_that_it_harms(project, toy):
    score_the_output_of(project, "reply")
    project.edit("stageblame.toml", "reply.n", "input.n")
    toy.edit("reply", "if n >= 20: out['n'] = -1")

    run = project.check()

    assert (run.report["blamed"], run.report["end_to_end"]["delta"]) == (["reply"], -0.5)
    assert run.notes("yardstick")[0]["items"] == ["integration.output"]
