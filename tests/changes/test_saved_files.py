"""A pull request that only saves its files another way, or pastes something into them."""

import pytest

from tests.changes.pipelines import one_stage, refusal

PROMPTS = {
    "a.md": '{% include "part.md" %}\nSort the café note.\n{{ input }}\n',
    "a.yaml": "- role: user\n  content: |\n    Sort it.\n    {{ input }}\n",
    "a.json": '[\n{"role": "user", "content": "{{ input }}"}\n]\n',
    "a.toml#sort": 'sort = """\nSort it.\n{{ input }}\n"""\n',
}


@pytest.mark.parametrize("prompt", PROMPTS)
def test_a_byte_order_mark_and_windows_line_endings_change_nothing(project, prompt):
    files = {
        "stageblame.toml": one_stage(f'prompt = "{prompt}"\ncontract = "c.json"\nfixtures = "cases.jsonl"'),
        prompt.partition("#")[0]: PROMPTS[prompt],
        "part.md": "Labels:\n- billing\n",
        "c.json": '{\n"type": "object"\n}\n',
        "cases.jsonl": '{"id": "1", "input": "hi"}\n',
    }
    project.commit(files)
    project.commit({name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()})
    run = project.check("--base", "HEAD~1")

    assert (run.report["verdict"], run.report["notes"]) == ("pass", [])
    assert not run.stage("only")["changed"]


def test_a_code_fence_in_a_toml_file_of_prompts_is_named(project):
    project.commit({"stageblame.toml": one_stage('prompt = "a.toml#sort"'), "a.toml": '```\nsort = "x"\n```'})
    assert "Remove the Markdown code fence" in refusal(project)
