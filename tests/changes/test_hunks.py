"""Splitting a stage's edits, and undoing some of them."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stageblame.changes.hunks import Hunk, hunk_groups, with_reverted
from stageblame.changes.pipeline import Pipeline
from stageblame.changes.prompts import CannotRender
from tests.changes.pipelines import change, one_stage

PROMPT = {"stageblame.toml": one_stage('prompt = "p.md"')}
PYTHON = {"stageblame.toml": one_stage('python = "prompts:run"')}


def renders(stage):
    try:
        return stage.prompt is None or bool(stage.prompt.render({}))
    except CannotRender:
        return False


def groups_after(project, base, head):
    project.commit(base)
    project.write(head)
    with change() as found:
        return hunk_groups(found.base, found.head, "only", renders)


def test_adjacent_lines_are_one_hunk_and_a_deletion_takes_in_a_neighbour(project):
    groups = groups_after(
        project, PROMPT | {"p.md": "a\nb\nc\nd\ne\nf\ng\n"}, {"p.md": b"A\r\nB\r\nc\r\nd\r\nf\r\ng\r\nh"}
    )
    assert groups == [
        (Hunk("p.md", 1, 2, "a\nb\n"),),
        (Hunk("p.md", 4, 4, "d\ne\n"),),
        (Hunk("p.md", 7, 7, ""),),
    ]


def test_one_hunk_is_reverted_and_the_others_stay(project):
    project.commit(PROMPT | {"p.md": 'a\n{% include "i.md" %}\nb\n', "i.md": "i\n"})
    project.write({"p.md": 'A\n{% include "i.md" %}\nB\n', "i.md": "I\n"})
    with change() as found:
        groups = hunk_groups(found.base, found.head, "only", renders)
        texts = [with_reverted(found.head, "only", group).prompt.render({})[0]["content"] for group in groups]
    assert texts == ["A\ni\nB", "a\nI\nB", "A\nI\nb"]


def test_hunks_that_do_not_parse_or_render_alone_are_joined(project):
    head = "{% if true %}\na\n{% endif %}\nb\n{% set new = 1 %}\nc\n{{ new }}\nd\nE\n"
    groups = groups_after(
        project, PROMPT | {"p.md": "a\nb\n{% set old = 1 %}\nc\n{{ old }}\nd\ne\n"}, {"p.md": head}
    )
    assert [[hunk.start for hunk in group] for group in groups] == [[1, 3], [5, 7], [9]]


def test_in_a_file_of_prompts_only_the_stages_own_key_counts(project):
    base = {
        "stageblame.toml": one_stage('prompt = "p.yaml#b"'),
        "p.yaml": "a: one\nb: two\nc: same\nd: four\n",
    }
    groups = groups_after(project, base, {"p.yaml": "a: ONE\nb: TWO\nc: same\nd: FOUR\n"})
    assert groups == [(Hunk("p.yaml", 2, 2, "b: two\n"),)]


def test_in_python_only_what_the_stage_reaches_counts(project):
    module = 'OTHER = "x"\nMINE = """\none\nsame\ntwo\n"""\n# x\n\ndef run(text):\n    return MINE + text\n'
    edited = module.replace("x\n", "y\n").replace('"x"', '"y"').replace("one", "ONE").replace("two", "TWO")
    groups = groups_after(project, PYTHON | {"prompts.py": module}, {"prompts.py": edited})
    assert groups == [(Hunk("prompts.py", 3, 3, "one\n"),), (Hunk("prompts.py", 5, 5, "two\n"),)]


def test_a_renamed_constant_is_reverted_together_with_its_use(project):
    module = 'OLD = "one"\n\ndef run(text):\n    return OLD + text\n'
    groups = groups_after(
        project, PYTHON | {"prompts.py": module}, {"prompts.py": module.replace("OLD", "NEW")}
    )
    assert [[hunk.start for hunk in group] for group in groups] == [[1, 4]]


def test_a_line_added_beside_another_stages_edit_is_cut_free_of_it(project):
    base = {"stageblame.toml": one_stage('prompt = "p.yaml#a"'), "p.yaml": "a: |\n  one\nb: two\n"}
    groups = groups_after(project, base, {"p.yaml": "a: |\n  one\n  more\nb: TWO\n"})
    assert groups == [(Hunk("p.yaml", 3, 3, ""),)]


def test_a_renamed_prompt_is_compared_with_its_old_file(project):
    head = {"stageblame.toml": one_stage('prompt = "q.md"'), "p.md": None, "q.md": "a\nB\n"}
    assert groups_after(project, PROMPT | {"p.md": "a\nb\n"}, head) == [(Hunk("q.md", 2, 2, "b\n"),)]


def test_reverting_every_hunk_gives_the_base_back(project):
    project.commit(PROMPT | {"p.md": "a"})
    texts = st.lists(st.sampled_from("abc"), min_size=1, max_size=6).map(
        lambda lines: "\n".join(lines) + "\n"
    )
    with change() as found:

        @settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
        @given(texts, texts)
        def holds(old, new):
            base, head = (
                Pipeline(found.head.revision.patched({"p.md": text.encode()}), "stageblame.toml")
                for text in (old, new)
            )
            hunks = [hunk for group in hunk_groups(base, head, "only", renders) for hunk in group]
            assert with_reverted(head, "only", hunks).revision.read("p.md") == old.encode()

        holds()
