"""What reaches the model, for each form of prompt."""

from pathlib import Path

import pytest

from stageblame.changes.pipeline import read_pipeline
from stageblame.changes.prompts import CannotRender
from stageblame.changes.repository import Repository
from stageblame.errors import InputError
from tests.changes.pipelines import change, one_stage, touched


@pytest.fixture
def render(project):
    def render(files, input, settings=None):
        project.write({"stageblame.toml": one_stage(settings or f'prompt = "{next(iter(files))}"'), **files})
        with Repository(project.root) as repository:
            prompt = read_pipeline(repository, Path("stageblame.toml"), None).stages["only"].prompt
            return [(message["role"], message["content"]) for message in prompt.render(input)]

    return render


AWKWARD = """{{ x }} {# y #} {% z %} {w} "q" 'r' <b>&é"""
EXAMPLE = 'Reply as {"a": {"b": [1]}}\n---\nThanks'


@pytest.mark.parametrize(
    ("template", "input", "expected"),
    [
        ("{{ text }}", {"text": AWKWARD}, AWKWARD),
        ("{{ input }}", "bare", "bare"),
        ("{{ input }}", {"input": "a key"}, "a key"),
        ("{{ input.items }}", {"items": 3}, "3"),
        ("{{ input | tojson }}", {"z": "<é&'>", "a": None}, """{"z": "<é&'>", "a": null}"""),
        (EXAMPLE, {}, EXAMPLE),
        (b"\xef\xbb\xbfOne\r\nTwo\r\n", {}, "One\nTwo"),
    ],
)
def test_data_and_literal_text_reach_the_model_unchanged(render, template, input, expected):
    assert render({"p.md": template}, input) == [("user", expected)]


def test_includes_are_found_beside_the_template_and_then_from_the_config(render):
    files = {
        "prompts/p.md": '{% extends "layout.md" %}{% block b %}{% include "near.md" %}{% endblock %}',
        "prompts/near.md": '{% from "macros.md" import loud %}{{ loud(word) }}',
        "near.md": "too far",
        "macros.md": "{% macro loud(text) %}{{ text | upper }}{% endmacro %}",
        "layout.md": '<{% block b %}{% endblock %}{% include "extra.md" ignore missing %}>',
    }
    assert render(files, {"word": "hi"}) == [("user", "<HI>")]


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("One\n{{ tier }}", "p.md:2: 'tier' is undefined"),
        ("{{ [tier] | tojson }}", "p.md:1: 'tier' is undefined"),
        ('{% include "part.md" %}', "part.md:3: 'tier' is undefined"),
        ("{{ 1 // zero }}", "p.md:1: integer"),
        ("{{ input.__class__.__name__ }}", "p.md:1: access to attribute '__class__'"),
        ("{{ input.clear() }}", "p.md:1: access to attribute 'clear'"),
        ("{% include name %}", "p.md:1: there is no template '.env'"),
    ],
)
def test_an_input_that_does_not_fit_names_the_file_and_line(render, template, reason):
    files = {"p.md": template, "part.md": "a\nb\n{{ tier }}", ".gitignore": ".env", ".env": "A=1"}
    with pytest.raises(CannotRender) as failure:
        render(files, {"zero": 0, "name": ".env"})
    assert failure.value.reason.startswith(reason)


def test_a_computed_include_depends_on_every_file_that_it_could_name(project, render):
    files = {
        "p.md": '{% include "tones/" ~ tone ~ ".md" %}',
        "tones/warm.md": 'Warm {% include "sign.md" %}',
        "tones/cold.md": "Cold",
        "tones/notes.txt": "Notes",
        "sign.md": "regards",
    }
    assert render(files, {"tone": "warm"}) == [("user", "Warm regards")]
    project.commit()
    project.write({"tones/cold.md": "Icy", "tones/notes.txt": "More", "sign.md": "wishes"})
    assert touched(project) == {"only": ["tones/cold.md", "sign.md"]}


def test_a_new_file_that_hides_an_include_touches_the_stage(project):
    config = one_stage('prompt = "prompts/p.md"')
    project.commit({"stageblame.toml": config, "prompts/p.md": '{% include "a.md" %}', "a.md": "Far"})
    project.write({"prompts/a.md": "Near"})
    assert touched(project) == {"only": ["prompts/a.md"]}


def test_plain_text_is_sent_as_written_with_the_input_after_it(render):
    settings = 'prompt = "p.txt"\nsystem = "s.txt"\nformat = "text"'
    messages = render({"p.txt": AWKWARD + "\n", "s.txt": "{{ Be brief"}, {"a": "é"}, settings)
    assert messages == [("system", "{{ Be brief"), ("user", AWKWARD + '\n\n{"a": "é"}')]


PYTHON = 'prompt = "p.txt"\nformat = "python"'


def test_python_placeholders_are_filled_as_str_format_fills_them(render):
    template, input = (
        '{text} {n:.1f} {who[name]!r} {{"a": {{"b": {n}}}}}',
        {"text": AWKWARD, "n": 2, "who": {"name": "A"}},
    )
    assert render({"p.txt": template}, input, PYTHON) == [("user", template.format(**input))]


def test_faults_in_python_placeholders_name_their_line(render):
    with pytest.raises(CannotRender, match=r"p\.txt:2: 'tier' is undefined"):
        render({"p.txt": "One\n{tier}"}, {}, PYTHON)
    with pytest.raises(InputError, match=r"p\.txt:2: this \{ is not part of a placeholder"):
        render({"p.txt": '{a}\nReply as {"a": 1}'}, {}, PYTHON)


def test_python_placeholders_are_not_silently_sent_as_text(render):
    with pytest.raises(InputError, match=r'p\.txt:2: \{tier\} is not a Jinja variable.*format = "python"'):
        render({"p.txt": "One\n{tier}"}, {"tier": "gold"})
    assert render({"p.txt": "{{ tier }} {tier}"}, {"tier": "gold"}) == [("user", "gold {tier}")]


CHAT = [{"role": "system", "content": "no"}, {"role": "user", "content": "Say {{ word }}"}]
CHAT_YAML = "- role: system\n  content: no\n- role: human\n  content: Say {{ word }}\n"


@pytest.mark.parametrize(
    ("reference", "content"),
    [
        ("p.yaml", CHAT_YAML),
        ("p.json", {"messages": CHAT}),
        ("p.json#v1.2.chat", {"v1.2": {"chat": CHAT}}),
        (
            "p.toml#a",
            '[[a]]\nrole = "system"\ncontent = "no"\n[[a]]\nrole = "user"\ncontent = "Say {{ word }}"',
        ),
    ],
)
def test_a_list_of_chat_messages_is_sent_in_order(render, reference, content):
    messages = render(
        {reference.partition("#")[0]: content}, {"word": '"a": b\n- c'}, f'prompt = "{reference}"'
    )
    assert messages == [("system", "no"), ("user", 'Say "a": b\n- c')]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("", r"the file holds a table, not one prompt\. Name one of its keys \(draft, broken, chat\)"),
        ("#darft", "there is no key 'darft'. Change it to `draft`"),
        ("#broken", r"p\.yaml:4: unexpected"),
        ("#chat", "item 1 of the list is not a chat message"),
    ],
)
def test_a_fault_in_a_file_of_prompts_is_explained(render, key, message):
    prompts = "draft: Write\nbroken: |\n  One\n  Two {{ a }\nchat:\n- role: robot\n  content: Hi\n"
    with pytest.raises(InputError, match=message):
        render({"p.yaml": prompts}, {}, f'prompt = "p.yaml{key}"')


def test_editing_one_key_of_a_shared_file_touches_its_stage_alone(project):
    config = one_stage('prompt = "p.yaml#a"') + '[[stages]]\nname = "other"\nprompt = "p.yaml#b"\n'
    project.commit({"stageblame.toml": config, "p.yaml": "a: One\nb: Two\n"})
    project.write({"p.yaml": "# Reordered\nb: 'Two'\na: Uno\n"})
    with change() as found:
        assert [(touch.name, touch.changed_by, touch.edits) for touch in found.touched.values()] == [
            ("only", ("p.yaml",), ("p.yaml#a",))
        ]
