"""Whatever a model, a fixture, a name or a path holds, it stays text. Checked with GitHub's own parser."""

import contextlib
import io
import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stageblame.report.model import Plan, PlannedStage
from stageblame.report.views.markdown import render_markdown
from stageblame.report.views.terminal import print_plan, print_report
from stageblame.report.words.verdict import headline
from tests.report.reports import edited, everywhere, regression, two_edits
from tests.report.states import FALLEN

MARKUP = [
    *"`|\\*_~<>[]&$#@: \t\n\r\x00\x0b\x1b\x85\u2028\u202e\u200b",
    *[
        "``",
        "```",
        "\n```\n",
        "~~~",
        "\\|",
        "\n\n",
        "    ",
        "\n# ",
        "\n---\n",
        "| a | b |\n|---|---|\n",
        "{}",
        "{{ x }}",
    ],
    *[
        "@someone",
        "@acme/team",
        "#26",
        "GH-26",
        "acme/app#26",
        "https://example.com",
        "www.example.com",
        "a@example.com",
    ],
    *[
        "![x](https://example.com/x.png)",
        "<img src=x>",
        "</details>",
        "</code>",
        "<!--",
        "-->",
        "[^1]",
        ":smile:",
    ],
    *["::error::x", "##[error]x", "\x1b[31m", "\x1b]8;;x\x1b\\", "[bold]", "[/]", "word " * 12],
]
outside_text = st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), max_size=12).map("".join).filter(bool)
quickly = settings(max_examples=60, deadline=None, derandomize=True, database=None)


class Page(HTMLParser):
    """A comment as GitHub parses it. GitHub mentions and links from `prose`, and never from `code`."""

    def __init__(self, comment):
        super().__init__()
        self.layout, self.code, self.in_code = [], [], False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(comment, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.layout.append(f"<{tag}>")
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.layout.append(f"</{tag}>")
        self.in_code = False

    def handle_data(self, data):
        (self.code if self.in_code else self.layout).append(data)

    @property
    def prose(self):
        return "".join(self.layout)


HARMLESS = Page(render_markdown(everywhere("word")))


@quickly
@given(outside_text)
@example("".join(MARKUP))
@example("a\\|b\\")
@example("`" * 81 + " @someone")
@example("\n" + "`" * 300 + "\n@someone")
@example(" ".join("`" * length for length in range(1, 90)))
def test_outside_text_changes_nothing_in_the_comment_but_the_inside_of_code(text):
    assert Page(render_markdown(everywhere(text), limit=10**6)).layout == HARMLESS.layout


def test_our_own_words_mention_link_and_load_nothing():
    assert not re.search(r"@|#\d|GH-\d|<a>|<img>|\b[0-9a-f]{7}", HARMLESS.prose)


@pytest.mark.parametrize("text", ["a|b", "a\\|b", "`a`", "``", "<b>&amp;</b>", "ends in \\", "ünï 👩‍💻"])
def test_a_name_reads_in_the_table_as_it_was_written(text):
    heading, cell, *_ = Page(render_markdown(regression(edited(text, FALLEN), blamed=[text]))).code

    assert heading == cell == text


def test_half_a_character_from_a_model_can_still_be_posted():
    [case] = two_edits().cases

    assert (
        b"cut \\ud83d"
        in render_markdown(two_edits(cases=[case.model_copy(update={"input": "cut \ud83d"})])).encode()
    )


@pytest.mark.parametrize(
    ("owner", "mentioned"),
    [
        ("@ana", ["@ana"]),
        ("@acme/data-eng", ["@acme/data-eng"]),
        ("@ana @everyone", []),
        ("@ana\n", []),
        ("@ana ![x](y)", []),
        ("ana@example.com", []),
    ],
)
def test_only_the_well_formed_owner_of_a_blamed_stage_is_mentioned(owner, mentioned):
    stages = edited("classify", FALLEN, owner=owner), edited("draft", owner="@bystander")

    page = Page(render_markdown(regression(*stages, blamed=["classify"])))

    assert re.findall(r"@[\w/-]+", page.prose) == mentioned


@settings(quickly, max_examples=25)
@given(outside_text)
@example("".join(MARKUP))
@example("word " * 9 + "::error::x " * 20)
@example(":\u200b:error::x")
def test_a_log_gets_no_escape_code_and_no_workflow_command(text):
    plan = Plan(stages=[PlannedStage(name=text, changed=True, changed_by=[text])], wiring_changed_by=[text])
    with contextlib.redirect_stdout(io.StringIO()) as log:
        print_report(everywhere(text))
        print_plan(plan)
        print(headline(everywhere(text)))

    assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x09\x0b-\x1f\x7f-\x9f\u200b\u202e]", log.getvalue())


def test_the_terminal_shows_rich_markup_as_it_is(capsys):
    print_report(everywhere("[red]:smile:[/]"))

    assert capsys.readouterr().out.startswith("REGRESSION  [red]:smile:[/] ")
