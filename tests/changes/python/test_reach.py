import pytest

from stageblame.changes.python.reach import Sources
from tests.changes.python.programs import marked, sources

OTHERS = {"words.py": "X = 1", "prompts/en.md": "Hello", "plugins/en.py": "X = 1"}


@pytest.mark.parametrize(
    ("source", "path", "why"),
    [
        (
            "import words\ndef a(n): return getattr(words, n)",
            "words.py",
            "words.py is used as a whole, not by name",
        ),
        ("from words import X\ndef a(n): return globals()[n]", "words.py", "a uses globals()"),
        ("def a(n): return open(f'prompts/{n}.md').read()", "prompts/en.md", "a reads prompts/*.md"),
        ("def a(n): return open(n).read()", "prompts/en.md", "a reads a computed path"),
        (
            "import j\ndef a(): return j.FileSystemLoader('prompts')",
            "prompts/en.md",
            "a reads the folder prompts",
        ),
        ("def a(n): return __import__('plugins.' + n)", "plugins/en.py", "a imports a module by name"),
        (
            "import lib, words\nlib.seed(words.X)\ndef a(): pass",
            "words.py",
            "it runs when the module is imported",
        ),
        ("from words import *\ndef a(): return X", "words.py", "app.py imports * from words.py"),
        ("def a(): return open('prompts/en.md').read()", "prompts/en.md", None),
    ],
)
def test_a_widening_says_why(source, path, why):
    found = sources(OTHERS | {"app.py": source}).reach("app:a")

    assert [each.why for each in found if each.path == path] == [why]


def test_only_imported_files_are_read():
    files = {"app.py": "import words\ndef a(): pass\ndef b(): import late", "words.py": "", "late.py": ""}
    read = []

    Sources(files, lambda path: read.append(path) or files[path].encode(), [""], "").reach("app:a")

    assert read == ["app.py", "words.py"]


def test_a_file_that_does_not_parse_counts_whole_and_its_imports_are_still_followed():
    files = OTHERS | {"app.py": "from words import X\nP = 'prompts/en.md'\ndef a(:"}

    found = {(each.path, each.symbol) for each in sources(files).reach("app:a")}

    assert found == {("app.py", None), ("words.py", "X"), ("prompts/en.md", None)}


def test_code_too_deep_to_follow_depends_on_every_file():
    files = OTHERS | {"app.py": "def a(): return " + " + ".join(["X"] * 900)}

    assert {each.path for each in sources(files).reach("app:a")} >= {"app.py"}
    assert marked(files, files | {"app.py": files["app.py"] + " + 1"}, ["app:a"]) == ["app:a"]


def test_a_new_module_that_hides_the_standard_library_marks_the_stage():
    files = {"app.py": "def a(): pass"}

    assert marked(files, files | {"random.py": ""}, ["app:a"]) == ["app:a"]


def test_modules_are_found_in_the_order_of_the_import_paths():
    found = sources({"bot/app.py": "", "src/app.py": "", "src/pkg/__init__.py": ""}, ["bot", "src"], "bot")

    assert [found.locate(each) for each in ("app:a", "pkg:a", "absent:a")] == [
        "bot/app.py",
        "src/pkg/__init__.py",
        None,
    ]


def test_a_relative_path_starts_from_the_configs_folder():
    files = {"src/app.py": "def a(): return open('tone.txt')", "bot/tone.txt": "", "tone.txt": ""}

    found = sources(files, ["bot", "src"], "bot").reach("app:a")

    assert [each.path for each in found if not each.symbol] == ["bot/tone.txt"]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    source = 'def a():\n    return """one\n    two"""\n'

    assert marked({"app.py": source}, {"app.py": "\ufeff" + source.replace("\n", "\r\n")}, ["app:a"]) == []
