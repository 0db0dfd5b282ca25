import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from stageblame.running.cache import Cache, Entry


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a cache?#%é"


def fill(folder, **values):
    with Cache(folder) as cache:
        for key, value in values.items():
            cache.note(key, value)


def read(folder, keys):
    with Cache(folder) as cache:
        return [cache.recall(key) for key in keys]


def database(folder):
    (path,) = folder.glob("*.sqlite3")
    return path


def in_process(folder, script):
    opening = "import os, sys, pathlib\nfrom stageblame.running.cache import *\n"
    opening += "cache = Cache(pathlib.Path(sys.argv[1])).__enter__()\n"
    return subprocess.Popen([sys.executable, "-c", opening + script, folder], stderr=subprocess.PIPE)


def test_folders_that_grew_from_one_copy_merge_by_copying(folder, tmp_path):
    fill(folder, a="shared", b="old")
    shards = [shutil.copytree(folder, tmp_path / name) for name in "xyz"]
    fill(shards[0], x=1, b="new")
    fill(shards[1], y=2)
    with Cache(shards[2]) as cache:
        cache.add_opened("stage", ["data.json"])
    shutil.copytree(shards[0], folder, dirs_exist_ok=True)
    shutil.copytree(shards[1], folder, dirs_exist_ok=True)
    shutil.copytree(shards[2], folder / "artifact")

    with Cache(folder) as cache:
        assert [cache.recall(key) for key in "abxy"] == ["shared", "new", 1, 2]
        assert cache.opened() == {"stage": {"data.json"}}
    assert len(list(folder.rglob("answers-*"))) == 1


def test_the_folder_of_a_killed_process_merges_with_its_log(folder, tmp_path):
    fill(folder, a="x" * 100_000)
    in_process(tmp_path / "killed", "cache.note('b', 2); os.kill(os.getpid(), 9)").communicate()
    assert list((tmp_path / "killed").glob("*-wal"))
    shutil.copytree(tmp_path / "killed", folder, dirs_exist_ok=True)

    assert read(folder, "b") == [2]


def test_a_cache_in_use_inside_another_is_left_alone(folder):
    with Cache(folder / "inner") as inner:
        fill(folder, a=1)
        inner.note("b", 2)

    assert read(folder / "inner", "b") == [2]


def test_processes_that_start_together_share_one_folder(folder):
    script = "for n in range(100): cache.note(f'{0} {{n}}', n)\ncache.__exit__()"
    writers = [in_process(folder, script.format(name)) for name in "abcd"]

    assert [writer.communicate()[1] for writer in writers] == [b""] * 4
    assert read(folder, [f"{name} {n}" for name in "abcd" for n in range(100)]) == list(range(100)) * 4


def test_of_two_answers_to_one_call_the_first_stands_for_both_processes(folder):
    with Cache(folder) as one, Cache(folder) as other:
        assert one.add(Entry("key", "first"))
        assert not other.add(Entry("key", "second"))
        assert [entry.value for entry in other.get("key")] == ["first"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 500,
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
        lambda data: data.replace(b"CREATE TABLE opened", b"CREATE \x90ABLE opened"),
        lambda data: data.replace(b"right", b"wrong"),
        lambda data: data.replace(b"right", b"\xff\xfe\0\0\0"),
    ],
    ids=["garbage", "empty", "cut short", "pages", "schema", "a value", "a value's encoding"],
)
def test_a_corrupt_cache_is_named_never_believed_and_heals(folder, capsys, damage):
    fill(folder, a="right", b="x" * 50_000)
    database(folder).write_bytes(damage(database(folder).read_bytes()))

    assert read(folder, "a") == [None]
    assert "corrupt" in capsys.readouterr().err

    fill(folder, a="again")
    assert read(folder, "a") == ["again"]
    assert capsys.readouterr().err == ""


def test_a_newer_format_is_left_unread_and_untouched(folder, capsys):
    fill(folder, a=1)
    newer = database(folder)
    with closing(sqlite3.connect(newer)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = newer.read_bytes()

    fill(folder, b=2)
    assert read(folder, "ab") == [None, 2]
    assert "newer stageblame" in capsys.readouterr().err
    assert newer.read_bytes() == before


def test_a_read_only_cache_is_still_read(folder):
    fill(folder, a=1)
    database(folder).chmod(0o444)
    folder.chmod(0o555)
    script = """
import os, pathlib, sys
from stageblame.running.cache import Cache
if os.getuid() == 0:  # permissions do not bind root
    os.chroot(sys.argv[1]); os.setuid(65534); sys.argv[1] = "/"
with Cache(pathlib.Path(sys.argv[1])) as cache:
    cache.note("b", 2)
    print(cache.recall("a"), cache.recall("b"))
"""
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    folder.chmod(0o755)

    assert done.stdout == "1 2\n"
    assert "cannot be written" in done.stderr
    assert "--cache" in done.stderr


def test_a_disk_that_fills_up_loses_nothing_within_the_run(folder, capsys):
    keys = [str(n) for n in range(50)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Cache(folder) as cache:
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
        try:
            for key in keys:
                cache.note(key, key * 5000)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert [cache.recall(key) for key in keys] == [key * 5000 for key in keys]

    assert capsys.readouterr().err.count("disk is full") == 1
    assert read(folder, ["0", "49"]) == ["0" * 5000, None]


def test_past_its_size_limit_the_cache_drops_the_oldest_answers(folder):
    with Cache(folder, size_limit=300_000) as cache:
        for n in range(100):
            cache.note(str(n), "x" * 10_000)

    assert 200_000 < sum(path.stat().st_size for path in folder.iterdir()) <= 300_000
    assert read(folder, ["0", "99"]) == [None, "x" * 10_000]


def test_a_cache_inside_a_checkout_is_no_edit_and_hides_none(project):
    fill(project.root / "cache", a=1)
    assert project.git("status", "--porcelain") == ""

    fill(project.root, a=1)
    assert not (project.root / ".gitignore").exists()
