"""Reading revisions from the checkouts that people and CI really have."""

import hashlib
import os
from pathlib import Path

import pytest

from stageblame.changes.pipeline import read_pipeline
from stageblame.changes.repository import Repository
from tests.changes.pipelines import CONFIG, FILES, change, one_stage, refusal, touched
from tests.project import Project

EDIT = {"prompts/extract.md": "Pull from {{ message }}\n"}
EXTRACT = {"extract": ["prompts/extract.md"]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def forked(project):
    """A branch that edits `extract`, while main has gone on to edit `classify`."""
    project.commit({"README.md": "First."})
    project.fork = project.commit(FILES)
    project.git("branch", "feature")
    project.commit({"prompts/system.md": "Be kind."})
    project.git("switch", "--quiet", "feature")
    project.commit(EDIT)
    project.commit()
    return project


@pytest.fixture
def shallow(forked, monkeypatch):
    forked.git("switch", "--quiet", "main")
    forked.git("clone", "--quiet", "--depth=1", "--branch=feature", forked.root.as_uri(), "../clone")
    forked.root = forked.root.parent / "clone"
    monkeypatch.chdir(forked.root)
    return forked


def test_the_default_base_is_where_the_branch_left_main(forked):
    assert touched(forked) == EXTRACT
    assert set(touched(forked, "--base", "main")) == {"extract", "classify"}


def test_a_given_head_ignores_the_working_tree(forked):
    forked.edit("helpers.py", "strip", "lower")
    assert touched(forked, "--head", "feature") == EXTRACT


def test_the_checkout_is_left_as_it_was(forked):
    forked.write({"staged.txt": "a", "helpers.py": "def tidy(text): ...", "new.txt": "b"})
    forked.git("add", "staged.txt")
    forked.git("update-index", "--split-index")
    before = contents(forked.root)
    with change() as found:
        folder = found.head.revision.folder()
        assert (folder / "new.txt").read_text() == "b"
    assert contents(forked.root) == before
    assert not folder.exists()


def test_only_a_clean_working_tree_has_a_commit(forked):
    forked.write({"__pycache__/helpers.pyc": "x"})
    with change() as found:
        assert found.head.revision.commit == forked.git("rev-parse", "HEAD")
    forked.write({"new.txt": "a"})
    with change() as found:
        assert found.head.revision.commit is None


def test_a_checkout_with_windows_line_endings_touches_nothing(project):
    project.commit({**FILES, "stageblame.toml": CONFIG + 'watch = ["README.md"]\n'})
    project.git("config", "core.autocrlf", "true")
    project.edit("README.md", "\n", "\r\n")
    assert touched(project) == {}


@pytest.mark.parametrize("base", [None, "id", "HEAD~2"])
def test_a_depth_one_clone_fetches_what_it_lacks_and_gains_no_ref(shallow, base):
    refs = shallow.git("for-each-ref")
    arguments = ["--base", shallow.fork if base == "id" else base] if base else []
    assert touched(shallow, *arguments) == EXTRACT
    assert shallow.git("for-each-ref") == refs
    shallow.git("fsck")


def test_a_branch_that_only_origin_has_is_fetched(shallow):
    assert set(touched(shallow, "--base", "origin/main")) == {"extract", "classify"}


def test_a_sparse_partial_clone_sees_the_files_outside_its_cone(forked, monkeypatch):
    forked.git("config", "uploadpack.allowFilter", "true")
    forked.git("clone", "--quiet", "--sparse", "--filter=blob:none", forked.root.as_uri(), "../clone")
    monkeypatch.chdir(forked.root.parent / "clone")
    assert touched(forked, "--base", forked.fork) == EXTRACT


def test_a_linked_worktree_is_read_like_any_checkout(forked, monkeypatch):
    forked.git("worktree", "add", "--quiet", "--detach", "../linked")
    monkeypatch.chdir(forked.root.parent / "linked")
    assert touched(forked) == EXTRACT


def test_a_base_that_was_force_pushed_away_names_its_cause(shallow):
    assert "force-pushed" in refusal(shallow, "--base", "1" * 40)


def test_a_shallow_clone_without_its_origin_is_an_error(shallow):
    shallow.git("remote", "set-url", "origin", str(shallow.root.parent / "gone"))
    assert "failed" in refusal(shallow)


def test_a_missing_base_or_default_branch_is_an_error(forked):
    assert "Cannot find the revision 'mian'" in refusal(forked, "--base", "mian")
    forked.git("branch", "--move", "main", "trunk")
    assert "Cannot find the default branch" in refusal(forked)


def test_a_lost_object_is_an_error(forked):
    blob = forked.git("rev-parse", "main:prompts/extract.md")
    (forked.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "git cannot read prompts/extract.md" in refusal(forked)


def test_a_repository_with_no_commit_can_be_read_but_not_compared(project):
    project.write(FILES)
    with Repository(project.root) as repository:
        assert list(read_pipeline(repository, Path("stageblame.toml"), None).stages) == [
            "extract",
            "normalise",
            "classify",
        ]
    assert "no commit to compare with" in refusal(project)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_works_in_another_users_clone_and_leaves_it_theirs(shallow):
    for path in (shallow.root, *shallow.root.rglob("*")):
        os.lchown(path, 1001, 1001)
    assert touched(shallow) == EXTRACT
    assert {path.lstat().st_uid for path in shallow.root.rglob("*")} == {1001}


def test_paths_may_hold_spaces_and_other_scripts(tmp_path, monkeypatch):
    project = Project(tmp_path / "мой проект: 1")
    monkeypatch.chdir(project.root)
    project.commit({"stageblame.toml": one_stage('prompt = "提示 词/#1 é.md"'), "提示 词/#1 é.md": "A"})
    project.write({"提示 词/#1 é.md": "B"})
    assert touched(project) == {"only": ["提示 词/#1 é.md"]}


def test_an_edit_behind_a_symbolic_link_touches_the_stage(project):
    config = one_stage('prompt = "current.md"\nwatch = ["linked"]')
    project.write({"stageblame.toml": config, "texts/v1.md": "A", "data/a.txt": "1"})
    for link, target in {"current.md": "all/v1.md", "all": "texts", "linked": "data", "loop": "loop"}.items():
        (project.root / link).symlink_to(target)
    project.commit()
    project.write({"texts/v1.md": "B", "data/a.txt": "2"})
    with change() as found:
        assert found.touched["only"].changed_by == ("texts/v1.md", "data/a.txt")
        assert (found.base.revision.folder() / "current.md").read_text() == "A"


@pytest.fixture
def with_submodule(project):
    library = Project(project.root.parent / "library")
    library.commit({"prompt.md": "A"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "shared")
    project.commit({"stageblame.toml": one_stage('prompt = "shared/prompt.md"')})
    return project


def test_an_edit_in_a_submodule_touches_the_stage_before_and_after_it_is_committed(with_submodule):
    with_submodule.write({"shared/prompt.md": "B"})
    assert touched(with_submodule) == {"only": ["shared/prompt.md"]}
    with_submodule.git("-C", "shared", "commit", "--all", "--message", "Edit")
    with_submodule.commit()
    assert touched(with_submodule, "--base", "HEAD~1", "--head", "HEAD") == {"only": ["shared/prompt.md"]}


def test_a_submodule_that_is_not_checked_out_names_its_cause(with_submodule):
    with_submodule.git("submodule", "deinit", "shared")
    assert "git submodule update --init" in refusal(with_submodule)


@pytest.mark.parametrize("stage", ['prompt = "big.md"', 'command = ["cat"]\nwatch = ["big.md"]'])
def test_a_file_in_lfs_is_read_once_downloaded_and_is_an_error_until_then(project, stage):
    oid = hashlib.sha256(b"Large").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n"
    project.commit(
        {"stageblame.toml": one_stage(stage), "big.md": pointer, ".gitattributes": "big.md filter=lfs"}
    )
    assert "big.md is a Git LFS pointer" in refusal(project)
    project.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": "Large"})
    with change() as found:
        assert found.base.revision.read("big.md") == b"Large"
        assert (found.base.revision.folder() / "big.md").read_text() == "Large"
