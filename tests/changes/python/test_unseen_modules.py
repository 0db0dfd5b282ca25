"""Modules that no import statement on the usual paths leads to."""

import pytest

CONFIG = '[[stages]]\nname = "reply"\npython = "app:reply"\nfixtures = "cases.jsonl"\n'
FILES = {
    "stageblame.toml": CONFIG,
    "cases.jsonl": [{"id": str(n), "input": n, "expect": "kind"} for n in range(12)],
}


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("pyproject.toml", '[tool.setuptools]\npackage-dir = {"" = "lib"}\n'),
        ("pyproject.toml", '[tool.setuptools.packages.find]\nwhere = ["lib"]\n'),
        ("pyproject.toml", '[tool.poetry]\npackages = [{include = "words", from = "lib"}]\n'),
        ("setup.cfg", "[options]\npackage_dir =\n    =lib\n"),
        ("setup.py", "setup(package_dir={'': 'lib'})\n"),
    ],
)
def test_a_package_is_found_where_its_manifest_says(project, manifest, text):
    app = "import words\ndef reply(n): return words.TONE\n"
    project.commit(
        FILES | {"app.py": app, f"shared/{manifest}": text, "shared/lib/words.py": "TONE = 'kind'"}
    )
    project.edit("shared/lib/words.py", "kind", "rude")

    assert project.plan().report["stages"][0]["changed_by"] == ["shared/lib/words.py"]


def test_a_module_that_a_library_imports_by_name_counts_once_it_has_been_seen(project):
    app = """
        import pydoc
        def reply(n): return pydoc.locate("words.TONE")
        def other(n): return "unused"
    """
    project.commit(FILES | {"app.py": app, "words.py": "TONE = 'kind'"})
    assert project.cli("run").exit_code == 0

    project.edit("app.py", "unused", "still unused")
    assert not project.plan().report["stages"][0]["changed"]

    project.edit("words.py", "kind", "rude")
    assert project.check().report["blamed"] == ["reply"]
