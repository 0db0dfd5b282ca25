"""Which stages an edit touches."""

import jsonschema_rs
import pytest

from tests.changes.pipelines import CONFIG, FILES, change, one_stage, refusal, touched

TOML = "stageblame.toml"


@pytest.fixture
def repo(project):
    project.commit(FILES)
    return project


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("README.md", "A", "The", {}),
        ("prompts/extract.md", "Extract", "Pull", {"extract": ["prompts/extract.md"]}),
        ("prompts/system.md", "brief", "kind", {"classify": ["prompts/system.md"]}),
        ("prompts/categories.md", "other", "rest", {"classify": ["prompts/categories.md"]}),
        ("contracts/extract.json", "message", "text", {"extract": ["contracts/extract.json"]}),
        ("contracts/extract.json", ", ", ",\n  ", {}),
        ("prompts/system.md", "\n", "", {}),
        ("helpers.py", "strip", "lower", {"normalise": ["helpers.py"]}),
        (TOML, "small", "large", {"extract": ["model"], "classify": ["model"]}),
        (TOML, "seed = 1, top_p = 0.5 }", "top_p = 0.5, seed = 1 }  # reordered", {}),
        (TOML, "system =", 'input = "extract"\nsystem =', {"classify": ["stages.classify.input"]}),
        (TOML, "system =", 'model = "openai:large"\nsystem =', {"classify": ["stages.classify.model"]}),
        (TOML, "python =", 'env = { A = "b" }\npython =', {"normalise": ["stages.normalise.env"]}),
        (TOML, "system =", 'owner = "@acme/support"\nstrict = true\nsystem =', {}),
    ],
)
def test_an_edit_touches_the_stages_that_depend_on_it(repo, path, old, new, expected):
    repo.edit(path, old, new)
    assert touched(repo) == expected


def test_the_reason_names_the_imported_helper(repo):
    repo.edit("helpers.py", "strip", "lower")
    assert repo.plan().stage("normalise")["reasons"] == ["helpers.py:tidy changed"]


def test_giving_up_a_setting_is_the_stages_edit_and_not_the_defaults(repo):
    repo.commit({TOML: CONFIG + 'model = "openai:large"\n'})
    repo.write({TOML: CONFIG})
    assert touched(repo) == {"classify": ["stages.classify.model"]}


def test_a_renamed_prompt_counts_only_if_it_is_also_edited(repo):
    repo.git("mv", "prompts/extract.md", "prompts/facts.md")
    repo.edit(TOML, "prompts/extract.md", "prompts/facts.md")
    assert touched(repo) == {}
    repo.edit("prompts/facts.md", "Extract", "Pull")
    assert touched(repo) == {"extract": ["prompts/facts.md"]}


def test_swapping_a_prompt_with_its_system_prompt_touches_the_stage(project):
    project.commit({TOML: one_stage('prompt = "a.md"\nsystem = "b.md"'), "a.md": "A", "b.md": "B"})
    project.write({TOML: one_stage('prompt = "b.md"\nsystem = "a.md"')})
    assert touched(project) == {"only": ["a.md", "b.md"]}


def test_a_stage_put_in_place_of_another_leaves_the_next_one_unchanged(repo):
    repo.edit(TOML, 'name = "normalise"', 'name = "tidy"')
    repo.edit(TOML, "accounts:normalise", "helpers:tidy")
    with change() as found:
        assert {name: touch.status for name, touch in found.touched.items()} == {
            "tidy": "added",
            "normalise": "removed",
        }
        assert found.wiring == ()


def test_reordering_stages_changes_the_wiring_alone(repo):
    model, extract, normalise, classify = CONFIG.split("[[stages]]")
    repo.write({TOML: "[[stages]]".join([model, normalise, extract, classify])})
    with change() as found:
        assert (found.touched, found.wiring) == ({}, ("stages",))


def test_the_orchestrator_is_wiring_and_the_stages_that_it_calls_are_not(repo):
    flow = "from accounts import normalise\n\ndef run(message):\n    return normalise(message)\n"
    integration = '[integration]\nfixtures = "all.jsonl"\npython = "flow:run"\n'
    config = one_stage('python = "accounts:normalise"') + integration
    repo.commit({TOML: config, "flow.py": flow, "all.jsonl": [{"id": "a", "input": "x"}]})
    repo.edit("helpers.py", "strip", "lower")
    with change() as found:
        assert (list(found.touched), found.wiring) == (["only"], ())
    repo.commit()
    repo.edit("flow.py", "normalise(message)", "normalise(message * 2)")
    with change() as found:
        assert (found.touched, found.wiring) == ({}, ("flow.py",))


@pytest.mark.parametrize("path", ["uv.lock", "requirements/base.txt", "web/package-lock.json"])
def test_a_lock_file_touches_code_but_not_prompts(repo, path):
    repo.write({path: "{}"})
    assert touched(repo) == {"normalise": [path]}


def test_a_manifest_counts_by_its_requirements_alone(repo):
    repo.commit({"pyproject.toml": '[project]\nversion = "1"\ndependencies = ["a==1"]\n'})
    repo.edit("pyproject.toml", '"1"', '"2"')
    assert touched(repo) == {}
    repo.edit("pyproject.toml", "a==1", "a==2")
    assert touched(repo) == {"normalise": ["pyproject.toml"]}


def test_a_prompts_parser_depends_on_its_code_and_on_lock_files(repo):
    repo.commit({TOML: CONFIG + 'parse = "helpers:tidy"\n'})
    repo.edit("helpers.py", "strip", "lower")
    repo.write({"uv.lock": "x"})
    assert touched(repo)["classify"] == ["helpers.py", "uv.lock"]


@pytest.mark.parametrize(
    "pattern", ["data/[eu] plans.json", "data", "./data/", "data/*.json", "**/*plans.json"]
)
def test_a_watch_path_is_a_file_a_folder_or_a_glob(repo, pattern):
    repo.commit(
        {TOML: CONFIG + f'watch = ["{pattern}"]\n', "data/[eu] plans.json": "1", "database.json": "1"}
    )
    repo.write({"data/[eu] plans.json": "2", "database.json": "2"})
    assert touched(repo) == {"classify": ["data/[eu] plans.json"]}


def test_deleting_the_last_watched_file_touches_the_stage(repo):
    repo.commit({TOML: CONFIG + 'watch = ["data"]\n', "data/a.json": "1"})
    repo.write({"data/a.json": None})
    assert touched(repo) == {"classify": ["data/a.json"]}


def test_a_watch_path_that_never_matches_is_refused(repo):
    repo.write({TOML: CONFIG + 'watch = ["dtaa/*"]\n'})
    assert "stageblame.toml:20: the watch path 'dtaa/*' matches no file" in refusal(repo)


def test_a_stage_with_a_hosted_prompt_is_forced_to_run_afresh(repo):
    repo.commit({TOML: CONFIG.replace("python =", "always_run = true\npython =")})
    assert touched(repo) == {"normalise": ["stages.normalise.always_run"]}
    with change() as first, change() as second:
        one, other = first.head.stages["normalise"], second.head.stages["normalise"]
        assert one.code.digest != other.code.digest
        assert one.digest == other.digest


def test_a_file_that_a_stage_was_seen_to_open_touches_it_without_moving_its_key(repo):
    repo.edit("README.md", "A", "The")
    with change() as unaware:
        code = unaware.head.stages["normalise"].code
    with change(opened={code.opener("normalise"): ["README.md", "helpers.py"]}) as found:
        assert found.touched["normalise"].changed_by == ("README.md",)
        assert found.head.stages["normalise"].code.digest == code.digest


def test_the_rubric_touches_the_stages_that_see_it(repo):
    config = CONFIG + 'self_grade = true\n[rubric]\ntone = "Plain."\n'
    repo.commit({TOML: config, "prompts/extract.md": "{{ rubric.tone }}"})
    repo.edit(TOML, "Plain", "Warm")
    assert touched(repo) == {"extract": ["rubric"], "classify": ["rubric"]}


def test_a_contracts_referenced_files_are_folded_in_and_count(repo):
    shared = {"$id": "shared", "$defs": {"text": {"$ref": "#/$defs/short"}, "short": {"maxLength": 3}}}
    contract = {"properties": {"message": {"$ref": "../shared.json#/$defs/text"}}}
    repo.commit({"contracts/extract.json": contract, "shared.json": shared})
    repo.edit("shared.json", "3", "2")
    with change() as found:
        assert found.touched["extract"].changed_by == ("shared.json",)
        validator = jsonschema_rs.validator_for(found.head.stages["extract"].schema)
        assert [validator.is_valid({"message": text}) for text in ("ab", "abc")] == [True, False]


def test_a_package_in_another_project_of_the_repository_is_followed(repo):
    library = {"libs/text/pyproject.toml": "", "libs/text/src/text/__init__.py": FILES["helpers.py"]}
    repo.commit({**library, "helpers.py": "from text import tidy\n"})
    repo.edit("libs/text/src/text/__init__.py", "strip", "lower")
    assert touched(repo) == {"normalise": ["libs/text/src/text/__init__.py"]}


def test_the_yardstick_is_listed_apart_from_the_stages(repo):
    scored = CONFIG.replace('"exact"', '"scores:same"')
    repo.commit({TOML: scored, "scores.py": "def same(output, expect):\n    return output == expect\n"})
    repo.write({TOML: scored + "strict = true\n[gate]\nalpha = 0.001\n"})
    repo.edit("scores.py", "==", "!=")
    repo.edit("fixtures/classify.jsonl", '"billing"', '"other"')
    with change() as found:
        assert found.touched == {}
        assert set(found.yardstick) == {
            "fixtures/classify.jsonl",
            "gate",
            "scores.py",
            "stages.classify.strict",
        }


def test_fixtures_that_are_only_saved_differently_are_the_same_yardstick(repo):
    repo.edit("fixtures/classify.jsonl", "\n", "\r\n\r\n")
    with change() as found:
        assert found.yardstick == ()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"prompts/extract.md": None}, "stageblame.toml:7: there is no file prompts/extract.md"),
        ({"accounts.py": None}, "stageblame.toml:12: there is no module accounts"),
        ({"fixtures/classify.jsonl": None}, "stageblame.toml:18: there is no file fixtures/classify.jsonl"),
        ({"prompts/categories.md": None}, "prompts/classify.md:2: there is no categories.md to include"),
        ({"prompts/categories.md": "a\nb\n{% if %}"}, "prompts/categories.md:3: Expected an expression"),
        ({"contracts/extract.json": '{\n"type": "objekt"}'}, "contracts/extract.json:2: unknown type"),
        (
            {"contracts/extract.json": '{\n"$ref": "a.json"}'},
            "extract.json:2: there is no file contracts/a.json",
        ),
        ({"prompts/system.md": "{% break %}"}, "prompts/system.md: the template cannot be compiled"),
        ({TOML: None}, "There is no stageblame.toml in the working tree"),
    ],
)
def test_a_fault_at_head_is_refused_with_its_place(repo, files, message):
    repo.write(files)
    assert message in refusal(repo)


@pytest.mark.parametrize("path", ["prompts/extract.md", "fixtures/classify.jsonl", TOML])
def test_a_fault_at_base_lets_its_repair_through(repo, path):
    repo.commit({path: "{{ message"})
    repo.write(FILES)
    with change() as found:
        assert found.base is None
        assert found.base_problem.startswith(f"{path}:1: ")
