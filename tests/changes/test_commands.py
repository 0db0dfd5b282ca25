"""What touches a command stage."""

import os

import pytest

from tests.changes.pipelines import FILES, change, one_stage, refusal, touched


def with_command(command):
    prompt = '[[stages]]\nname = "classify"\nprompt = "prompts/system.md"\n'
    return {
        **FILES,
        "stageblame.toml": one_stage(f'command = {command}\nfixtures = "fixtures/classify.jsonl"') + prompt,
    }


@pytest.mark.parametrize("command", ['["node", "tools/main.js"]', '["sh", "-c", "node tools/main.js | cat"]'])
def test_a_script_depends_on_its_folder_and_on_the_files_that_it_names(project, command):
    scripts = {
        "tools/main.js": "// Don't inline: it's shared\nrequire('../lib/text')",
        "tools/beside.js": "1",
        "lib/text.js": 'fs.readFileSync("data/stop words.txt")',
        "lib/unused.js": "1",
        "data/stop words.txt": "the",
    }
    project.commit(with_command(command) | scripts)
    project.write(
        {"tools/beside.js": "2", "lib/unused.js": "2", "data/stop words.txt": "a", "helpers.py": ""}
    )
    assert project.plan().stage("only")["reasons"] == [
        "tools/beside.js changed (tools/main.js may load it)",
        "data/stop words.txt changed (lib/text.js names it)",
    ]


def test_a_script_beside_the_config_is_not_touched_by_fixtures_prompts_or_the_readme(project):
    project.commit(with_command('["node", "main.js"]') | {"main.js": "1"})
    project.edit("fixtures/classify.jsonl", "twice", "thrice")
    project.edit("stageblame.toml", "[model]", "# The default\n[model]")
    project.write({"prompts/system.md": "Be kind.", "README.md": "More."})
    assert touched(project) == {"classify": ["prompts/system.md"]}


def test_a_command_with_no_script_depends_on_the_configs_whole_folder(project):
    project.commit(with_command('["npm", "run", "normalise"]'))
    project.write({"src/deep/a.ts": "1"})
    assert touched(project) == {"only": ["src/deep/a.ts"]}


@pytest.mark.parametrize("command", ['["python", "tools/main.py"]', '["python", "-m", "tools.main"]'])
def test_a_python_script_depends_on_the_modules_that_it_imports(project, command):
    project.commit(
        with_command(command) | {"tools/main.py": "from accounts import normalise", "other.py": ""}
    )
    project.write({"helpers.py": "tidy = str", "other.py": "a = 1"})
    assert touched(project) == {"only": ["helpers.py"]}


def test_a_missing_script_is_refused(project):
    project.commit(with_command('["node", "main.js"]'))
    assert "stageblame.toml:6: there is no file main.js" in refusal(project)


def test_a_script_given_by_its_absolute_path_runs_from_its_own_revision(project):
    project.write(with_command(f'["{project.root}/bin/run"]') | {"bin/run": "old"})
    (project.root / "bin/run").chmod(0o755)
    project.commit()
    project.write({"bin/run": "new"})
    with change() as found:
        code = found.base.stages["only"].code
        script = code.revision.folder() / code.target[0]
        assert (script.read_text(), os.access(script, os.X_OK)) == ("old", True)
    project.commit()
    (project.root / "bin/run").chmod(0o644)
    assert touched(project) == {"only": ["bin/run"]}
