import runpy

import pytest

from stageblame.jobs.demo import examples_folder


@pytest.mark.parametrize(("example", "files"), [("support", 7), ("marketing", 3)])
def test_the_committed_cases_are_what_the_generator_writes(example, files, tmp_path):
    folder = examples_folder() / example
    runpy.run_path(str(folder / "generate.py"))["main"](tmp_path)

    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.json*")]
    assert len(written) == files
    stale = [name for name in written if (folder / name).read_text() != (tmp_path / name).read_text()]
    assert not stale, f"run {folder / 'generate.py'}"
