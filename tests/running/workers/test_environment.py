import asyncio
import venv

import pytest

from stageblame.running.outcomes import Answer
from tests.running.workers.harness import CONFIG, config, outcomes, run_python, working

FINDER = """
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {folder!r} + "/shop/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("style", ["path", "finder"])
def test_the_base_runs_its_own_code_when_the_checkout_is_installed_in_editable_mode(project, style):
    base = project.commit(
        {
            ".gitignore": ".venv\n",
            CONFIG: config(python="app:stage"),
            "app.py": """
                import importlib.util, shop.words
                def stage(x):
                    return [shop.words.WORD, bool(importlib.util.find_spec("shop.added"))]
            """,
            "elsewhere/code/shop/__init__.py": "",
            "elsewhere/code/shop/words.py": "WORD = 'base'",
        }
    )
    project.write({"elsewhere/code/shop/words.py": "WORD = 'head'", "elsewhere/code/shop/added.py": ""})
    venv.create(project.root / ".venv", symlinks=True)
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    folder = str(project.root / "elsewhere/code")
    (packages / "shop_finder.py").write_text(FINDER.format(folder=folder))
    (packages / "shop.pth").write_text(folder if style == "path" else "import shop_finder")
    before = sorted(project.root.rglob("*"))

    assert outcomes(project, [1], rev=base) == [Answer(["base", False])]
    assert outcomes(project, [1]) == [Answer(["head", True])]
    assert sorted(project.root.rglob("*")) == before


def test_the_workers_own_modules_do_not_shadow_the_users(project):
    project.write({"server.py": "NAME = 'mine'"})
    source = """
        import importlib.util, server
        def stage(name): return [server.NAME, bool(importlib.util.find_spec(name))]
    """
    assert run_python(project, source, ["convert"]) == [Answer(["mine", False])]


def test_a_worker_has_its_stages_variables_and_a_fixed_hash_seed_but_no_github_token(project, monkeypatch):
    tokens = ["GITHUB_TOKEN", "GH_TOKEN", "INPUT_GITHUB-TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"]
    for name in [*tokens, "OPENAI_API_KEY"]:
        monkeypatch.setenv(name, "set")
    source = "import os, sys\ndef stage(name): return os.environ.get(name, sys.flags.hash_randomization)"
    project.commit({"app.py": source, CONFIG: config(python="app:stage") + 'env = { REGION = "eu" }'})
    found = outcomes(project, ["REGION", "OPENAI_API_KEY", *tokens])
    assert [each.output for each in found] == ["eu", "set", 0, 0, 0, 0]


def test_a_stage_is_charged_with_the_files_that_it_opens_and_not_with_its_neighbours(project):
    project.commit(
        {
            CONFIG: config(python="app:stage"),
            "app.py": """
                import os
                MINE = open("mine.txt").read()
                THEIRS = open("theirs.txt").read()

                def stage(name):
                    open("log.txt", "w").close()
                    try:
                        return MINE + open(name).read()
                    finally:
                        os._exit(1)
            """,
            **dict.fromkeys(["mine.txt", "theirs.txt", "data/a.txt", "data/b.txt"], "text"),
        }
    )

    async def run():
        async with working(project) as (workers, pipeline):
            for name in ("data/a.txt", "data/absent.txt"):
                await workers.run_stage(pipeline.stages["it"], name)
            return workers.opened(pipeline.stages["it"].code)

    assert asyncio.run(run()) == {"mine.txt", "data/a.txt", "data/absent.txt"}


def test_a_stage_may_be_named_like_a_standard_module_and_use_multiprocessing(project):
    source = """
        import multiprocessing
        def double(n): return 2 * n
        def stage(n):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.apply(double, [n])
    """
    project.commit({"resource.py": source, CONFIG: config(python="resource:stage", timeout=30)})
    assert outcomes(project, [2]) == [Answer(4)]
