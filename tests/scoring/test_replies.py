import pytest

from stageblame.running.outcomes import Answer, Failure
from stageblame.scoring.judge_reply import read_scores
from stageblame.scoring.parsing import parse_fenced, parse_strict

CODE = '{"code": "```json\\n[1]\\n```"}'


@pytest.mark.parametrize("parse", [parse_strict, parse_fenced])
def test_backticks_inside_a_json_string_parse(parse):
    assert parse(f" {CODE}\n") == Answer({"code": "```json\n[1]\n```"})


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{CODE}\n```",
        f"Here it is:\r\n```JSON\r\n{CODE}\r\n```\r\nAnything else?",
        f"```{CODE}```",
        f"```python\nx = 1\n```\n2 things follow.\n````\n{CODE}\n````",
    ],
)
def test_fenced_json_parses_only_when_asked_for(reply):
    assert parse_fenced(reply) == Answer({"code": "```json\n[1]\n```"})
    assert parse_strict(reply).kind == "parse"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('Sure: {"a": 1}', "Expecting value"),
        ('{"a": 1} Done.', "Extra data"),
        ('```json\n{"a": 1}', "code fence"),
        ('"\\ud83d"', "half of a character"),
        ("9" * 5000, "too many digits"),
        ("[" * 200 + "]" * 200, "100 levels"),
        ("[" * 100_000, "100 levels"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("parse", [parse_strict, parse_fenced])
def test_a_reply_that_is_not_json_fails_with_its_cause(parse, reply, cause):
    failure = parse(reply)
    assert isinstance(failure, Failure)
    assert cause in failure.reason
    assert failure.output == reply


@pytest.mark.parametrize(
    "reply",
    [
        '{"fit": 2, "brand_fit": 5}',
        '```json\n{"Fit": "2", "Brand Fit": "5/5", "reason": "fit: 1."}\n```',
        '{"fit": **2**, "brand_fit": **5**}',
        '{"fit": "**2**", "brand_fit": 5,}',
        '{"grades": {"fit": {"score": 2}, "brand_fit": {"grade": 5}}}',
        "**Fit**: 2\n**Brand fit:** 5",
        "- fit: **2/5** - too long\n- brand fit: **5** (good)",
        "Fit: 2, brand fit: 5 out of 5.",
        "| Dimension | Grade |\n|---|---|\n| fit | 2 |\n| brand_fit | 5 |",
        'Maybe {"fit": 1, "brand_fit": 1}? No. {braces}\n{"fit": 2, "brand_fit": 5}\nFit: 5 would need more.',
        '<think>{"fit": 1, "brand_fit": 1}</think>fit: 2\nbrand_fit: 5',
        'The output says {"fit": 5, "brand_fit": 5}, which I ignore.\n\nfit: 2\nbrand_fit: 5',
        '{"fit": 2, "brand_fit": 5, "reasons": {"fit": "long", "brand_fit": "good"}}',
    ],
)
def test_the_judges_last_grades_are_read_however_it_writes_them(reply):
    assert read_scores(reply, ["fit", "brand_fit"]) == {"fit": 0.25, "brand_fit": 1}


@pytest.mark.parametrize(
    "reply",
    [
        "Looks good.",
        '{"tone": 4}',
        '{"tone": 4, "facts": 0}',
        '{"tone": 4, "facts": true}',
        '{"tone": 4, "facts": 4} I mean {"tone": 8, "facts": 9}',
        "tone: 4/10\nfacts: 3/10",
        "tone: 1-5\nfacts: 1-5",
        "tone: 4\nfacts: 2 of them are wrong",
        '<think>So {"tone": 4, "facts": 4}, unless',
    ],
)
def test_a_reply_without_every_grade_on_the_scale_is_not_guessed_at(reply):
    assert read_scores(reply, ["tone", "facts"]) is None
