import json
import socket
import subprocess
import sys

import openai
import pytest
from click.testing import CliRunner

from stageblame.standin.__main__ import main
from stageblame.standin.reply import reply
from stageblame.standin.server import serving

KINDS = "Classify the text.\n\n- fruit: apples or pears\n- tool: a hammer or a saw\n"


def tagged(instructions, **material):
    blocks = [f"<{tag}>{v if isinstance(v, str) else json.dumps(v)}</{tag}>" for tag, v in material.items()]
    return reply(["\n\n".join([instructions, *blocks])])


def mean_grade(standard, output, **more):
    """Over many differently worded requests, to see through the noise."""
    replies = [tagged(f"Grade {n}.", rubric={"it": standard}, output=output, **more) for n in range(30)]
    return round(sum(json.loads(text)["it"] for text in replies) / len(replies))


@pytest.mark.parametrize(
    "messages",
    [
        [f"{KINDS}\n<text>I lost my hammer</text>"],
        [f"{KINDS}\nText: I lost my hammer"],
        [KINDS, "I lost my hammer"],
        ["Be helpful.", f"{KINDS}\nI lost my hammer"],
        [f"<instructions>{KINDS}</instructions>", "Look in <text> tags. <text>I lost my hammer</text>"],
        ["Reply with one of fruit, tool or animal.", "Which tool do I need?"],
    ],
)
def test_instructions_are_read_wherever_they_are(messages):
    assert reply(messages) == "tool"


def test_editing_a_definition_changes_the_answer():
    assert tagged(KINDS.replace("pears", "quinces"), text="Two quinces") == "fruit"
    assert tagged(KINDS.replace("a saw", "quinces"), text="Two quinces") == "tool"


def test_a_definition_can_rule_words_out():
    kinds = "Classify it.\n\n- fruit: apples, pears or plums.{}\n- tool: a press\n"
    text = "A press for apples and pears"
    assert tagged(kinds.format(""), text=text) == "fruit"
    assert (
        tagged(kinds.format(" Not a press, and not with a peeler."), text=f"{text}, and a peeler") == "tool"
    )


def test_the_keys_of_a_json_reply_come_from_the_example_or_the_schema():
    by_example = tagged(KINDS + '\nReply in JSON: {"kind": "fruit", "confidence": 0.1}', text="A saw")
    assert json.loads(by_example) == {"kind": "tool", "confidence": pytest.approx(0.75, abs=0.05)}
    assert json.loads(reply([KINDS, "A saw"], {"properties": {"label": {}}})) == {"label": "tool"}


def test_a_json_reply_chooses_however_the_task_is_worded():
    instructions = KINDS.replace("Classify the text.", 'What is it? Answer in JSON: {"kind": "..."}')
    assert json.loads(tagged(instructions, text="A saw")) == {"kind": "tool"}


def test_fields_are_filled_as_they_are_described():
    fields = """Reply in JSON.
- colour: one of red, green or blue.
- size: one of small or large.
- order: a reference like AB-12.
- start: a copy of the text, in at most 3 words.
- complaint: the sentence on what was broken or late.
- parts: a list of the sentences about a lid or handle.
"""
    text = "I bought a green pot, AB-907. The lid was broken. The handle is fine."
    assert json.loads(tagged(fields, text=text)) == {
        "colour": "green",
        "size": None,
        "order": "AB-907",
        "start": "I bought a",
        "complaint": "The lid was broken.",
        "parts": ["The lid was broken.", "The handle is fine."],
    }


@pytest.mark.parametrize(
    ("rules", "written"),
    [
        ('Open with "Hello. Welcome." Give the due date.', "Hello. Welcome. The due date is Friday."),
        ("Give the due date. Give the price.", "The due date is Friday."),
        ('- late: Say "Sorry."\n- early: Say "Good news."', "Sorry."),
        ('Say "It is cheap. It is good." Never say "cheap".', "It is good."),
        ('Say "One two three." Use at most 2 words.', "One two"),
    ],
)
def test_a_text_is_written_by_the_rules_given(rules, written):
    assert tagged(rules, order={"due_date": "Friday", "price": None, "state": "late"}) == written


@pytest.mark.parametrize(
    ("standard", "good", "bad"),
    [
        ('Never says "cheap".', "A fair price.", "Cheap!"),
        ('Says "thanks" or "sorry".', "Sorry.", "No."),
        ("At most 2 words.", "Very short.", "A little longer."),
        ("Every figure is in the input.", "It costs 12.", "It costs 13."),
        ("Takes the expected next step.", "A refund is coming.", "Hello there."),
        ("Good.", "Hello, a refund is coming.", ""),
    ],
)
def test_the_judge_grades_by_the_rubric(standard, good, bad):
    seen = {"input": {"price": 12}, "expected": {"next_step": "refund", "opening": "hello"}}
    assert (mean_grade(standard, good, **seen), mean_grade(standard, bad, **seen)) == (5, 1)


def test_the_same_request_gets_the_same_reply_and_a_close_call_can_go_either_way():
    replies = [tagged(KINDS, text=f"Item {number}") for number in range(20)]
    assert replies == [tagged(KINDS, text=f"Item {number}") for number in range(20)]
    assert set(replies) == {"fruit", "tool"}


def test_the_module_serves_the_openai_client():
    command = [sys.executable, "-m", "stageblame.standin", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = openai.OpenAI(base_url=server.stdout.readline().strip(), api_key="unused")
            parts = [{"type": "text", "text": "Ripe pears"}]
            messages = [{"role": "system", "content": KINDS}, {"role": "user", "content": parts}]
            answer = client.chat.completions.create(model="any", messages=messages)
        finally:
            server.terminate()
    assert answer.choices[0].message.content == "fruit"


def test_a_request_without_messages_is_refused():
    with serving() as url, pytest.raises(openai.BadRequestError, match="list of `messages`"):
        openai.OpenAI(base_url=url, api_key="unused").chat.completions.create(model="any", messages=[])


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["--port", str(taken.getsockname()[1])])
    assert result.exit_code == 2
    assert "in use" in result.stderr
