import pytest

from stageblame.config.load import line_of, load_config
from stageblame.errors import InputError

CONFIG = """\
# A support pipeline.
[model]
name = "openai:small"

[[stages]]
name = "extract"
prompt = "extract.md"
contract = "extract.json"
metric = { type = "f1" }

[[stages]]
name = "normalise"
python = "support.accounts:normalise"
input = { account = "input.account", facts = "extract" }
watch = [
  "accounts.json",
]

[[stages]]
name = "draft"
prompt = "draft.md"
metric = { type = "rubric" }

[integration]
fixtures = "integration.jsonl"

[judge]
model = { name = "anthropic:large" }

[rubric]
tone = '''
Plain.
[gate]
'''

[gate]
alpha = 0.02
"""


def load(text):
    return load_config(text.encode(), "ci/stageblame.toml")


def refusal(text):
    with pytest.raises(InputError) as refused:
        load(text)
    return str(refused.value)


def edited(old, new):
    assert old in CONFIG
    return CONFIG.replace(old, new, 1)


def added(line, setting):
    """The config with a setting on a new line of that number."""
    lines = CONFIG.split("\n")
    return "\n".join([*lines[: line - 1], setting, *lines[line - 1 :]])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CONFIG,
        CONFIG.replace("\n", "\r\n"),
        CONFIG.rstrip(),
        edited('{ type = "f1" }', '"f1"'),
        edited('{ name = "anthropic:large" }', '"anthropic:large"'),
        edited('[model]\nname = "openai:small"', 'model = "openai:small"'),
        edited("[gate]\nalpha = 0.02", ""),
    ],
    ids=["bom", "crlf", "no last newline", "short metric", "short judge", "short model", "default gate"],
)
def test_another_spelling_gives_the_same_config(text):
    assert load(text) == load(CONFIG)


def test_an_invariant_may_be_only_its_name():
    stage = load(added(10, 'invariants = ["verbatim", { type = "count", field = "items" }]')).stages[0]
    assert [(each.type, each.field) for each in stage.invariants] == [("verbatim", None), ("count", "items")]


@pytest.mark.parametrize("key", ["max_calls", "max-calls"])
def test_the_cap_on_calls_may_be_spelt_as_on_the_command_line(key):
    assert load(f"{CONFIG}{key} = 5").gate.max_calls == 5


def test_an_unknown_key_gives_its_place_and_the_nearest_key():
    assert refusal(added(10, 'fixturs = "a.jsonl"')) == (
        "ci/stageblame.toml:10: unknown key `fixturs`. Change it to `fixtures`."
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('name = "extract"', 'nmae = "extract"', 6, "Change it to `name`"),
        ('name = "extract"', "", 5, "`name` is missing"),
        ("[judge]", "[jugde]", 27, "Change it to `judge`"),
        ('type = "f1"', 'type = "f1", flor = 0.5', 9, "Change it to `floor`"),
        ('type = "f1"', 'type = "F1"', 9, "Change it to `f1`"),
        ('type = "f1"', 'type = "f1", floor = 0.5', 9, "`floor` has no effect"),
        ('type = "f1"', 'type = "accuracy", floor = 70', 9, "less than or equal to 1"),
        ('type = "f1"', 'type = "f1", field = "a-b"', 9, "not valid JMESPath"),
        (
            'contract = "extract.json"\nmetric = { type = "f1"',
            'metric = { type = "f1", field = "a"',
            8,
            "plain text",
        ),
        ("openai:small", "gpt-5", 3, "known provider"),
        ("anthropic:large", "google:large", 28, "known provider"),
        ('[model]\nname = "openai:small"', "\n", 7, "a prompt with no model"),
        ('name = "draft"', 'name = "extract"', 20, "two stages are named"),
        ('name = "draft"', 'name = "input"', 20, "reserved"),
        ('name = "draft"', 'name = "wiring"', 20, "reserved"),
        ('name = "draft"', 'name = "output"', 20, "reserved"),
        ('name = "draft"', "name = 7", 20, "must be text"),
        ('prompt = "draft.md"', "", 19, "nothing to run"),
        ('prompt = "draft.md"', 'prompt = ""', 21, "`prompt` is empty"),
        ('prompt = "draft.md"', 'command = "node draft.js"', 21, "must be a list"),
        ('prompt = "draft.md"', "prompt = draft.md", 21, "straight quotes"),
        ('prompt = "draft.md"', "prompt = “draft.md”", 21, "curly quotes"),
        ('prompt = "draft.md"', 'prompt\xa0= "draft.md"', 21, "no-break spaces"),
        ('prompt = "draft.md"', r'prompt = "prompts\draft.md"', 21, "paths with /"),
        ('prompt = "draft.md"', "<<<<<<< HEAD", 21, "merge conflict"),
        ("support.accounts:", "support/accounts.py:", 13, "not module:function"),
        ('facts = "extract"', 'facts = "draft.text"', 14, "`draft`, a later stage"),
        ('facts = "extract"', 'facts = "normalise"', 14, "or this one"),
        ('facts = "extract"', 'facts = "[input, extrct.items[0]]"', 14, "Change it to `extract`"),
        ('facts = "extract"', 'facts = "lenght(extract)"', 14, "Change it to `length`"),
        ('facts = "extract"', 'facts = "length(extract, input)"', 14, "given 2 arguments"),
        ('facts = "extract"', "facts = 3", 14, "JMESPath expression or a table"),
        ('[judge]\nmodel = { name = "anthropic:large" }', "", 22, "has no judge"),
        ("tone = '''\nPlain.\n[gate]\n'''", "", 22, "Add a [rubric]"),
        ("alpha = 0.02", 'alpha = "0,02"', 37, "must be a number"),
        ("alpha = 0.02", "alpha = nan", 37, "`alpha` is not allowed"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line(old, new, line, words):
    message = refusal(edited(old, new))
    assert message.startswith(f"ci/stageblame.toml:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    ("line", "setting", "words"),
    [
        (4, "temperature = 0", "model's `params`"),
        (4, "params = { stream = true }", "sets `stream` itself"),
        (4, "params = { today = 2026-01-31 }", "cannot be sent as JSON"),
        (4, 'base_url = "localhost:8000"', "not a URL"),
        (10, 'python = "a:b"', "`prompt` and `python`"),
        (10, "floor = 0.5", "into the metric table"),
        (10, "persistent = true", "no effect on a prompt stage"),
        (10, 'env = { REGION = "eu" }', "runs no code"),
        (10, 'parse = "fence"', "Change it to `fenced`"),
        (10, 'invariants = ["verbatum"]', "Change it to `verbatim`"),
        (10, 'self_grade = "yes"', "not module:function"),
        (18, 'system = "system.md"', "no effect on a python stage"),
        (18, 'model = "openai:other"', "no effect on a python stage"),
        (18, 'parse = "fenced"', "no effect on a python stage"),
        (18, "env = { PORT = 80 }", "`env.PORT` must be text"),
        (18, "when = 'extract.kind == \"bill\"'", "Write text as 'text'"),
        (18, "when = 'extract.paid == true'", "`true`"),
        (23, 'model = { name = "openai:a", structured_output = true }', "no schema to send"),
        (26, 'output = "drafts"', "Change it to `draft`"),
    ],
)
def test_a_setting_that_would_not_do_what_it_says_is_refused(line, setting, words):
    message = refusal(added(line, setting))
    assert message.startswith(f"ci/stageblame.toml:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    "expression",
    [
        "extract.items[?draft > `1`].draft",
        "sort_by(extract.items, &draft)[:2]",
        "extract | draft",
        "@.extract.draft",
        "{a: input, b: not_null(extract, 'draft')}",
        "*.draft",
    ],
)
def test_a_field_may_share_its_name_with_a_later_stage(expression):
    assert load(added(18, f'when = "{expression}"')).stages[1].when == expression


def test_brackets_and_quotes_in_strings_and_comments_do_not_move_a_line():
    entries = ['"[\\"",', "'{\\', # it's ]", '"""a""""', ",'''[''',"] * 200
    assert ":816: unknown key" in refusal(edited('"accounts.json",\n]', "\n".join(entries) + "]\nwach = 1"))


def test_wiring_beside_an_orchestrator_is_refused():
    assert ":14: `input` has no effect" in refusal(added(26, 'python = "app:run"'))


def test_self_grading_needs_a_rubric():
    assert ":1: `self_grade` has nothing" in refusal(
        'self_grade = true\n[[stages]]\nname = "a"\npython = "a:b"'
    )


@pytest.mark.parametrize("setting", ['api_key_env = "{}"', 'api_key = "{}"', 'headers_env = {{ A = "{}" }}'])
def test_a_key_pasted_into_the_config_is_not_echoed(setting):
    assert "sk-live" not in refusal(added(4, setting.format("sk-live-123")))


@pytest.mark.parametrize("text", ["", "[stages]\nname = 'a'", "stages = []"])
def test_a_config_without_stages_says_how_to_start_one(text):
    assert "[[stages]]" in refusal(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * 2**20 + "\n", "larger than 1 MiB"),
        ("a = " + "[" * 5000 + "]" * 5000, "100 levels"),
        ("a" + ".a" * 500 + " = 1", "100 levels"),
        ("a = " + "9" * 5000, "too many digits"),
    ],
    ids=["size", "lists", "keys", "number"],
)
def test_a_config_past_a_limit_is_refused(text, words):
    assert words in refusal(text)


def test_a_config_in_another_encoding_is_told_to_use_utf8():
    with pytest.raises(InputError, match=r"c.toml:2: .*Save the file as UTF-8"):
        load_config("\n# café".encode("cp1252"), "c.toml")


@pytest.mark.parametrize(
    ("location", "line"),
    [
        (("stages", 2, "prompt"), 21),
        (("stages", 1, "watch"), 15),
        (("stages", 1, "fixtures"), 11),
        (("rubric", "tone"), 31),
        (("gate", "alpha"), 37),
        (("self_grade",), None),
    ],
)
def test_a_setting_is_found_by_its_line_or_else_its_table(location, line):
    assert line_of(CONFIG.replace("\n", "\r\n").encode(), *location) == line
