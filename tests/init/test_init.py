import json
import tomllib
from importlib import resources
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from stageblame.config.editors import json_schema

ROOT = Path(__file__).parents[2]

SDK_PROJECT = {
    "pyproject.toml": '[project]\nname = "desk"\n',
    "src/desk/__init__.py": "",
    "src/desk/prompts/reply.md": "Answer this {topic} ticket.",
    "src/desk/llm.py": """
        from openai import OpenAI

        client = OpenAI()

        def complete(text):
            messages = [{"role": "user", "content": text}]
            reply = client.chat.completions.create(model="gpt-5", messages=messages)
            return reply.choices[0].message.content
    """,
    "src/desk/steps.py": """
        from dataclasses import dataclass
        from pathlib import Path
        from langchain_core.runnables import RunnableConfig
        from . import llm

        @dataclass
        class Ticket:
            subject: str
            tags: list[str]

        def reply(state, config: RunnableConfig):
            template = (Path(__file__).parent / "prompts" / "reply.md").read_text()
            return llm.complete(template.format(topic=state["topic"]))

        def triage(ticket: Ticket, retries=2):
            return llm.complete(f"Name the topic of {ticket.subject}")

        def handle(ticket):
            return reply({"topic": triage(ticket)}, {})

        def main():
            print(handle(Ticket("I was billed twice", [])))
    """,
    "tests/test_llm.py": "import openai\ndef test_it(): openai.responses.create()",
}
PROMPT_PROJECT = {
    "index.js": 'const model = "claude-sonnet-4-5";',
    "prompts/README.md": "These are our prompts.",
    "prompts/tone.j2": "Be kind and brief.",
    "prompts/reply.j2": "{% include 'tone.j2' %} {{ ticket.body }} {% for x in shots %}{{ x.y }}{% endfor %}",
    "prompts/Sort-Mail.system.txt": "You sort the mail.",
    "prompts/Sort-Mail.user.txt": 'Sort {mail}. Answer {{"box": 1}}.',
    "prompts/extract.md": 'Reply with JSON such as {"name": "Ada"}.',
    "prompts/chat.json": '[{"role": "user", "content": "Greet {{ name }}"}]',
    "config/prompts.yaml": """
        version: 2
        reply: Shorten this {text}
        judge:
          system: You are fair.
          user: Rate {text}
    """,
    "prompts/broken.json": "{",
}


def config_of(project, path="stageblame.toml"):
    return tomllib.loads((project.root / path).read_text())


def starter_input(project, stage):
    return json.loads((project.root / f"evals/stageblame/{stage}.jsonl").read_text())["input"]


def set_up(project, files, *args):
    project.commit(files)
    result = project.cli("init", *args)
    assert result.exit_code == 0, result.output
    planned = project.plan(*args)
    assert planned.exit_code == 0, planned.stderr
    return result


def test_functions_with_a_prompt_become_stages_in_the_order_that_the_chain_calls_them(project):
    set_up(project, SDK_PROJECT)

    assert [stage["python"] for stage in config_of(project)["stages"]] == [
        "desk.steps:triage",
        "desk.steps:reply",
    ]
    assert '# python = "desk.steps:handle"' in (project.root / "stageblame.toml").read_text()
    assert starter_input(project, "triage") == {
        "ticket": {"subject": "TODO: a real subject", "tags": ["TODO: a real tags"]}
    }
    assert starter_input(project, "reply") == {"state": {"topic": "TODO: a real topic"}, "config": {}}


def test_prompt_files_become_stages_each_in_its_own_form(project):
    set_up(project, PROMPT_PROJECT)

    config = config_of(project)
    assert config["model"] == {"name": "anthropic:claude-sonnet-4-5"}
    assert {
        each["name"]: (each["prompt"], each.get("system"), each.get("format")) for each in config["stages"]
    } == {
        "reply": ("config/prompts.yaml#reply", None, "python"),
        "judge": ("config/prompts.yaml#judge.user", "config/prompts.yaml#judge.system", "python"),
        "sort_mail": ("prompts/Sort-Mail.user.txt", "prompts/Sort-Mail.system.txt", "python"),
        "chat": ("prompts/chat.json", None, None),
        "extract": ("prompts/extract.md", None, "text"),
        "reply_2": ("prompts/reply.j2", None, None),
    }


def test_an_edit_straight_after_init_gets_a_verdict(project, model):
    model.reply = lambda request: "Hello"
    set_up(project, PROMPT_PROJECT)
    project.edit("prompts/tone.j2", "kind", "warm")

    run = project.check()

    assert run.exit_code == 0, run.stderr
    assert [stage["name"] for stage in run.report["stages"] if stage["changed"]] == ["reply_2"]
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("source", "targets"),
    [
        (
            """
            from langchain_openai import ChatOpenAI
            def grade(state): return ChatOpenAI().with_structured_output(dict).invoke(state["text"])
            def serve(text): return graph.invoke({"text": text})
            """,
            ["app:grade"],
        ),
        (
            """
            import dspy
            sort = dspy.Predict("text -> box")
            def file(text): return sort(text=text)
            class Writer(dspy.Module):
                def __init__(self): self.write = dspy.ChainOfThought("box -> reply")
                def forward(self, box): return self.write(box=box)
            """,
            ["app:file", "app:Writer.forward"],
        ),
        (
            """
            import anthropic
            class Bot:
                def __init__(self, model): self.client = anthropic.Anthropic()
                def ask(self, prompt): return self.client.messages.create(prompt)
                async def sort(self, text): return self.ask("Sort the mail: " + text)
            bot = Bot("small")
            """,
            ["app:bot.sort"],
        ),
    ],
    ids=["langchain", "dspy", "methods"],
)
def test_model_calls_are_found_in_other_styles(project, source, targets):
    set_up(project, {"app.py": source})

    assert [stage["python"] for stage in config_of(project)["stages"]] == targets


def test_a_function_that_needs_a_live_object_is_left_off_with_the_reason(project):
    result = set_up(
        project, {"app.py": "import openai\ndef sort(client, text): client.responses.create(text)"}
    )

    assert "app:sort  (left off: its argument client is not JSON" in result.stdout
    assert [stage["name"] for stage in config_of(project)["stages"]] == ["example"]


def test_no_file_is_overwritten(project):
    ours = {
        ".github/workflows/stageblame.yml": "ours",
        "evals/stageblame/triage.jsonl": '{"id": 1, "input": 1}',
    }
    set_up(project, SDK_PROJECT | ours)
    project.edit("stageblame.toml", "# [gate]", "# ours")
    project.commit()

    again = project.cli("init")

    assert {path: (project.root / path).read_text() for path in ours} == ours
    assert project.git("status", "--porcelain") == ""
    assert "Kept  stageblame.toml" in again.stdout


def test_the_workflows_are_the_ones_in_the_wheel(project):
    set_up(project, {"README.md": "Hello"})

    written = {file.name: file.read_text() for file in (project.root / ".github/workflows").iterdir()}
    shipped = resources.files("stageblame.jobs") / "workflows"
    assert written == {name: (shipped / name).read_text() for name in written}
    assert "stageblame.yml" in written


def test_the_workflows_name_a_config_in_a_sub_folder_and_the_default_branch(project):
    project.git("checkout", "--quiet", "-b", "master")
    files = {f"bot/{path}": text for path, text in SDK_PROJECT.items()}
    set_up(project, files, "--config", "bot/stageblame.toml")

    workflows = {file.name: yaml.safe_load(file.read_text()) for file in project.root.glob(".github/*/*")}
    steps = [step for each in workflows.values() for job in each["jobs"].values() for step in job["steps"]]
    assert [step["with"] for step in steps if "OWNER" in step["uses"]] == [
        {"config": "bot/stageblame.toml"}
    ] * 3
    assert workflows["stageblame-baseline.yml"][True]["push"] == {
        "branches": ["master"]
    }  # YAML reads `on` as true


def test_outside_a_repository_nothing_is_written(project, tmp_path, monkeypatch):
    (tmp_path / "plain").mkdir()
    monkeypatch.chdir(tmp_path / "plain")

    result = project.cli("init")

    assert result.exit_code == 2
    assert "needs a git checkout" in result.stderr
    assert list(Path().iterdir()) == []


def test_the_published_schema_is_current():
    assert (ROOT / "docs/stageblame.schema.json").read_text() == json_schema(), "Run `make schema`."


def test_the_schema_accepts_the_examples_and_refuses_a_typo():
    validator = jsonschema_rs.validator_for(json.loads(json_schema()))
    examples = [tomllib.loads(path.read_text()) for path in ROOT.glob("fixtures/**/stageblame.toml")]

    assert examples
    for example in examples:
        validator.validate(example)
    assert not validator.is_valid({"stages": [{"name": "a", "promt": "a.md"}]})


def test_a_chain_that_hands_its_stages_to_threads_is_found(project):
    steps = """
        import asyncio, openai
        def reply(topic): return openai.responses.create(input=topic)
        def triage(text): return openai.responses.create(input=text)
        async def handle(texts): return await asyncio.to_thread(reply, list(map(triage, texts)))
    """

    set_up(project, {"steps.py": steps})

    assert [stage["name"] for stage in config_of(project)["stages"]] == ["triage", "reply"]
    assert 'python = "steps:handle"' in (project.root / "stageblame.toml").read_text()
