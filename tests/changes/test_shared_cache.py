"""What stages were seen to open, when several pipelines use one cache."""

from tests.changes.pipelines import touched

CONFIG = '[[stages]]\nname = "look"\npython = "stage:run"\nfixtures = "cases.jsonl"'
READS = "import os\n\ndef run(name):\n    return os.fdopen(os.open(name, os.O_RDONLY)).read()\n"


def pipeline(folder):
    return {
        f"{folder}/stageblame.toml": CONFIG,
        f"{folder}/cases.jsonl": [{"id": "1", "input": "../notes.txt"}],
    }


def test_a_file_opened_in_one_pipeline_does_not_touch_a_stage_of_that_name_in_another(project):
    project.commit(
        {
            **pipeline("reader"),
            **pipeline("other"),
            "reader/stage.py": READS,
            "other/stage.py": "def run(name):\n    return name\n",
            "notes.txt": "old",
        }
    )
    assert project.run("--config", "reader/stageblame.toml").exit_code == 0
    project.write({"notes.txt": "new"})

    assert touched(project, "--config", "reader/stageblame.toml") == {"look": ["notes.txt"]}
    assert touched(project, "--config", "other/stageblame.toml") == {}
