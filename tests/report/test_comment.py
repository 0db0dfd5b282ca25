"""What the comment says. The expected Markdown is in expected/, to be read as a reviewer would."""

import re
from pathlib import Path

import pytest

from stageblame.report.model import Block, CaseReport, Category, Diagnosis, StepReport
from stageblame.report.views.markdown import render_markdown
from stageblame.report.words.verdict import headline
from tests.report.reports import (
    alone,
    chained_case,
    compared,
    drop,
    edited,
    everywhere,
    regression,
    report,
    scores,
    share,
    two_edits,
)
from tests.report.states import FALLEN, STATES, STEADY, TOTAL_FALLEN

EXPECTED = Path(__file__).with_name("expected")


def in_plain_view(comment):
    return re.split("(?m)^<details><summary>(?!What blocks)|^<sub>", comment)[0].strip()


def test_the_whole_comment_for_one_harmful_and_one_harmless_edit():
    assert render_markdown(two_edits()) == (EXPECTED / "two_edits.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("state", STATES)
def test_what_is_in_plain_view(state):
    _, *parts = re.split(r"(?m)^# (.+)$", (EXPECTED / "states.md").read_text(encoding="utf-8"))
    expected = dict(zip(parts[::2], parts[1::2], strict=True))

    assert in_plain_view(render_markdown(STATES[state])) == expected[state].strip()


def test_the_headline_is_the_heading_without_markup():
    assert headline(two_edits()) == "classify costs 7.3 points end to end; the draft edit is safe to keep"


def test_a_migration_with_no_case_in_common_makes_no_claim_about_quality():
    migrated = edited("classify", FALLEN, migration=scores(alone(0.9)))

    comment = render_markdown(regression(migrated, blamed=["classify"]))

    assert "blocks until accepted; quality could not be compared" in comment
    assert "| 100 | 90<br><sub>(84 to 94)</sub> |  | nothing to compare |" in comment


def test_many_culprits_are_named_in_one_clause():
    names = [f"s{number}" for number in range(6)]
    shown = regression(*(edited(name, FALLEN) for name in names), blamed=names, blocks=[drop()])

    assert headline(shown) == "The edits to s0, s1, s2 and 3 more make the pipeline worse"


@pytest.mark.parametrize(
    ("draft", "fields"),
    [
        pytest.param(edited("draft", STEADY), {}, id="its share was not measured"),
        pytest.param(
            edited("draft", STEADY, share=share(0, margin=0.08)), {}, id="its share allows a large drop"
        ),
        pytest.param(edited("draft", STEADY, share=share(-0.02)), {}, id="its share is below zero"),
        pytest.param(edited("draft", compared(0.9, 0.85), share=share(0)), {}, id="its own score is down"),
        pytest.param(
            edited("draft", STEADY, share=share(0)),
            {"diagnoses": [Diagnosis(kind="compensation", stage="draft", count=9)]},
            id="a later stage covers for it",
        ),
    ],
)
def test_an_edit_that_is_merely_not_blamed_is_not_called_safe(draft, fields):
    shown = regression(
        edited("classify", FALLEN), draft, blamed=["classify"], end_to_end=TOTAL_FALLEN, **fields
    )

    assert headline(shown) == "classify costs 7.0 points end to end"


def test_a_nearly_perfect_score_does_not_read_as_perfect():
    shown = report("pass", edited("draft", compared(1, 0.9996, n=2500, margin=0.002)))

    assert "| 100.0 → 99.9<br><sub>(0.0; −0.2 to +0.2)</sub> |" in render_markdown(shown)


def test_a_short_list_of_cases_starts_with_what_blocks_and_draws_on_every_set():
    frozen = chained_case("c-1").model_copy(update={"stage": "classify"})
    block = Block(rule="strict", where="in_chain", stage="classify", score="correctness", cases=["i-40"])
    many = [chained_case("i-fixed", "fixed"), *(chained_case(f"i-{number}") for number in range(50)), frozen]

    comment = render_markdown(two_edits(cases=many, blocks=[block]))

    assert "<summary>51 cases broke, 1 was fixed</summary>" in comment
    assert re.findall(r"\*\*Broke:\*\* `(.+?)`", comment)[:4] == ["i-40", "i-0", "c-1", "i-1"]
    assert "The JSON and HTML reports have 32 more cases." in comment


def test_few_cases_that_merely_still_fail_are_shown():
    comment = render_markdown(two_edits(cases=[chained_case(f"i-{n}", "failing") for n in range(10)]))

    assert comment.count("**Failing:**") == 3
    assert "have 7 more cases" in comment


def test_a_case_tells_a_crash_and_a_stage_never_reached_from_an_output():
    case = CaseReport(
        id="i-1",
        stage=None,
        change="broke",
        input="Hello",
        base=[StepReport(stage=name, output="ok", conforms=True) for name in ("extract", "old", "draft")],
        head=[StepReport(stage="extract", conforms=False, why="KeyError: 'tier'"), StepReport(stage="draft")],
    )

    assert """\
**Broke:** `i-1` of the integration set; in `extract`, `KeyError: 'tier'`

```text
input       Hello

extract
  base      ok
  head      (does not conform)

old
  base      ok
  head      (not run)

draft
  base      ok
  head      (not run)
```
""" in render_markdown(two_edits(cases=[case]))


def test_long_outputs_are_cut_to_show_where_they_part():
    start = "The same opening words. " * 100
    base, head = (
        [StepReport(stage="draft", output=start + end, conforms=True)] for end in ("Refunded.", "Denied.")
    )
    case = CaseReport(id="c-1", stage="draft", change="broke", base=base, head=head)

    comment = render_markdown(two_edits(cases=[case]))

    assert "Refunded.\n" in comment
    assert "Denied.\n" in comment
    assert comment.count("opening") < 20
    assert max(len(line) for line in comment.splitlines() if "opening" in line) <= 96


def test_of_many_categories_the_worst_are_shown():
    categories = [Category(name=f"k{number}", n=10, base=1, head=1 - number / 100) for number in range(77)]

    comment = render_markdown(
        report("pass", edited("classify", frozen=scores(STEADY, categories=categories)))
    )

    assert re.findall(r"`(k\d+)`", comment) == [f"k{number}" for number in range(76, 64, -1)]
    assert "| and 65 more |" in comment


def test_the_command_to_reproduce_is_quoted_for_a_shell():
    shown = STATES["frozen only"].model_copy(update={"config": "my app/$x.toml", "base": "abc", "head": None})

    assert "\nstageblame check --config 'my app/$x.toml' --base abc --frozen-only\n" in render_markdown(shown)


@pytest.mark.parametrize("limit", [65_000, 20_000, 5_000, 2_000, 1_200, 950])
def test_a_long_comment_is_shortened_and_says_so_but_keeps_its_verdict_and_table(limit):
    shown = two_edits(cases=everywhere("🙂" * 5000).cases * 100)
    heading, table, *_ = render_markdown(two_edits()).split("\n\n")

    comment = render_markdown(shown, limit)

    assert len(comment.encode()) <= limit
    assert comment.startswith(f"{heading}\n\n{table}\n\n")
    assert "Shortened to fit" in comment
    assert comment.count("<details>") == comment.count("</details>")


def test_the_way_to_accept_outlasts_the_other_details():
    comment = render_markdown(two_edits(), 1700)

    assert re.findall("<summary>(.+)</summary>", comment) == ["Reproduce or accept"]
