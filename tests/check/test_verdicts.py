"""What blocks, and what does not."""

import pytest

from tests.toy import Toy

MISSORT = "if n < 14: out['label'] = 'other'"


def rules(run):
    return {(block["rule"], block["where"], block["stage"]) for block in run.report["blocks"]}


def test_a_change_that_touches_nothing_passes_with_no_call(project, toy):
    project.write({"README.md": "Hello"})
    run = project.check()
    assert (run.exit_code, run.report["verdict"], toy.model.requests) == (0, "pass", [])


def test_a_harmful_edit_blocks_and_only_its_own_frozen_set_runs(project, toy):
    toy.edit("sort", MISSORT)
    run = project.check()
    assert (run.exit_code, run.report["verdict"], run.report["blamed"]) == (1, "regression", ["sort"])
    frozen = run.stage("sort")["frozen"]
    assert (frozen["conformance"]["head"], frozen["correctness"]["head"]) == (1, pytest.approx(0.3))
    assert run.report["end_to_end"]["delta"] == pytest.approx(-14 / 40)
    assert (run.stage("read")["frozen"], run.stage("reply")["frozen"]) == (None, None)
    [content] = run.report["diagnoses"]
    assert (content["kind"], content["expected"], content["got"], content["count"]) == (
        "content",
        "even",
        "other",
        7,
    )


def test_malformed_replies_are_a_fault_of_structure_and_end_their_cases(project, toy):
    toy.edit("sort", "if n < 14: out = 'Sure! Here it is.'")
    run = project.check()
    assert run.stage("sort")["in_chain"]["conformance"]["head"] == pytest.approx(26 / 40)
    later = run.stage("reply")["in_chain"]
    assert (later["conformance"]["n"], later["conformance"]["head"]) == (26, 1)
    assert later["correctness"]["head"] == pytest.approx(26 / 40)
    assert [(found["kind"], found["count"]) for found in run.report["diagnoses"]] == [("structure", 14)]


def test_a_harmless_edit_passes_on_a_set_large_enough_to_say_so(project, model):
    Toy(project, model, cases=80).edit("reply")
    run = project.check()
    low, high = run.report["end_to_end"]["interval"]
    assert (run.exit_code, run.report["verdict"], run.report["blamed"]) == (0, "pass", [])
    assert -0.05 < low < 0 < high


def test_a_small_set_is_inconclusive_and_says_what_would_settle_it(project, toy):
    toy.edit("reply")
    run = project.check("--frozen-only")
    assert (run.exit_code, run.report["verdict"], run.report["end_to_end"]) == (0, "inconclusive", None)
    assert 72 <= run.report["cases_to_settle"] <= 100
    assert run.notes("frozen_only")
    assert len(toy.model.requests) == 40


@pytest.mark.parametrize(
    "code", ["if noise < 0.2: out['answer'] = '?'", "if n % 5 == 0: out['answer'] = '?'"]
)
def test_an_edit_that_keeps_or_lowers_the_noise_is_not_blocked(project, toy, code):
    toy.edit("reply", "if noise < 0.2: out['answer'] = '?'")
    project.commit()
    project.edit("reply.md", "if noise < 0.2: out['answer'] = '?'", code + " # new")
    assert project.check().exit_code == 0


def test_redraws_find_a_drop_that_the_first_draw_cannot_tell_from_noise(project, model):
    toy = Toy(project, model, frozen=60)
    toy.edit("reply", "if n >= 44 and noise < 0.5: out['answer'] = '?'")
    project.commit()
    toy.edit("reply", "if n < 8: out['answer'] = '?'", at="two")
    run = project.check("--frozen-only")
    assert run.report["blamed"] == ["reply"]
    assert toy.calls("reply") > 2 * 60


def test_one_critical_case_blocks_when_it_breaks_every_time(project, toy):
    toy.change_case("integration.jsonl", "i30", critical=True)
    project.commit()
    toy.edit("sort", "if n == 30: out['label'] = 'odd'")
    toy.edit("reply")
    run = project.check()
    assert run.report["blamed"] == ["sort"]
    assert [(block["rule"], block["cases"]) for block in run.report["blocks"]] == [("critical", ["i30"])]


def test_a_critical_case_that_breaks_by_chance_or_was_already_failing_does_not_block(project, toy):
    toy.change_case("sort.jsonl", "f1", critical=True)
    toy.change_case("sort.jsonl", "f2", critical=True)
    toy.edit("sort", "if n == 2: out['label'] = 'odd'")
    project.commit()
    toy.edit("sort", "if n == 1 and repeat != 4: out['label'] = 'even'", at="two")
    run = project.check("--frozen-only")
    assert run.exit_code == 0
    assert [note["items"] for note in run.notes("already_failing")] == [["f2"]]


def test_one_case_blocks_a_strict_stage_but_no_other(project, toy):
    toy.edit("sort", "if n == 3: out['label'] = 'even'")
    assert project.check("--frozen-only").exit_code == 0
    project.edit("stageblame.toml", 'name = "sort"', 'name = "sort"\nstrict = true')
    project.git("commit", "--message", "Strict", "stageblame.toml")
    assert rules(project.check("--frozen-only")) == {("strict", "frozen", "sort")}


def test_a_set_too_small_for_significance_is_strict_and_says_so(project, model):
    Toy(project, model, frozen=4).edit("sort", "if n == 3: out['label'] = 'even'")
    assert project.plan("--frozen-only").notes("strict_set")
    run = project.check("--frozen-only")
    assert rules(run) == {("strict", "frozen", "sort")}
    assert run.notes("strict_set")[0]["count"] == 4


@pytest.mark.parametrize(("broken", "exit_code"), [("n == 9", 0), ("n in (9, 19)", 1)])
def test_a_rare_category_blocks_once_it_falls_through_its_floor(project, model, broken, exit_code):
    toy = Toy(project, model, frozen=40)
    project.edit("stageblame.toml", 'field = "label"', 'field = "label", floor = 0.7')
    project.commit()
    toy.edit("sort", f"if {broken}: out['label'] = 'odd'")
    run = project.check("--frozen-only")
    assert run.exit_code == exit_code
    assert [(block["rule"], block["category"]) for block in run.report["blocks"]] == [
        ("floor", "rare")
    ] * exit_code


def test_a_python_stage_that_newly_crashes_on_one_case_blocks(project, toy):
    project.edit("stageblame.toml", 'prompt = "read.md"', 'python = "reader:read"')
    project.commit({"reader.py": "def read(given):\n    return {'n': given['n'], 'fact': 'kept'}\n"})
    project.edit("reader.py", "    return", "    1 / (given['n'] - 7)\n    return")
    run = project.check("--frozen-only")
    assert run.report["blamed"] == ["read"]
    assert run.report["blocks"][0]["cases"] == ["f7"]
    assert "ZeroDivisionError" in run.markdown


def test_a_stage_cannot_shed_its_hard_cases_by_skipping_them(project, toy):
    project.edit("stageblame.toml", 'name = "reply"', 'name = "reply"\nwhen = "sort.n >= `14`"')
    run = project.check()
    assert run.report["blamed"] == ["reply"]
    assert run.report["end_to_end"]["head"] == pytest.approx(26 / 40)


def test_invariants_gate_a_stage_that_has_no_labels(project, toy):
    project.edit(
        "stageblame.toml",
        'name = "read"',
        'name = "read"\ninvariants = [{ type = "verbatim", field = "fact" }]',
    )
    project.commit({"read.jsonl": [{"id": f"f{n}", "input": {"n": n, "text": "kept"}} for n in range(20)]})
    toy.edit("read", "if n < 12: out['fact'] = 'invented'")
    run = project.check("--frozen-only")
    assert run.stage("read")["frozen"]["correctness"] is None
    assert [block["score"] for block in run.report["blocks"]] == ["invariants"]


def test_an_edit_that_no_set_covers_is_inconclusive(project, toy):
    project.edit("stageblame.toml", 'fixtures = "reply.jsonl"\n', "")
    project.commit()
    toy.edit("reply")
    run = project.check("--frozen-only")
    assert (run.report["verdict"], run.notes("not_measured")[0]["items"]) == ("inconclusive", ["reply"])


def test_run_shows_what_the_end_score_hides(project, toy):
    toy.edit("read", "if n < 6: out['fact'] = 'lost'")
    toy.edit("sort", "if n >= 10 and n % 5 == 0: out['label'] = 'other'")
    run = project.run()
    [hidden] = run.report["diagnoses"]
    assert (hidden["kind"], hidden["stage"], hidden["count"], hidden["field"]) == (
        "compensation",
        "read",
        6,
        "fact",
    )
    assert run.report["dilution"] == pytest.approx(
        {"product": 0.7 * 0.9, "measured": 34 / 40, "weakest": "sort", "gain": 6 / 40}
    )


def test_check_shows_dilution_only_once_every_frozen_set_is_cached(project, toy):
    toy.edit("reply")
    assert project.check().report["dilution"] is None
    project.run("--head", "main")
    calls = len(toy.model.requests)
    assert project.check().report["dilution"]["product"] == 1
    assert len(toy.model.requests) == calls


def test_a_small_set_that_breaks_whole_blocks_beside_a_noisy_chain(project, model):
    toy = Toy(project, model, cases=48, frozen=7)
    toy.provider = """
if n >= 7 and stage == "sort": out = "?" if noise < 0.2 else out | {"label": "x"} if noise < 0.5 else out
if n >= 7 and stage == "reply": out = "?" if noise < 0.2 else out | {"answer": "x"} if noise < 0.5 else out
"""
    toy.edit("sort", 'out["new"] = 1\nif "label" in input: out["label"] = "none"')

    assert project.check().report["blamed"] == ["sort"]
