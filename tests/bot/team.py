"""A team with a two-stage pipeline on GitHub, and stageblame as its required check."""

import os
import re
import subprocess
import sys
from unittest import mock

from stageblame_bot.main import main
from tests.fakes.actions import Actions
from tests.fakes.github import BOT

CONFIG = """
[model]
name = "openai:fake"

[[stages]]
name = "classify"
prompt = "classify.md"
fixtures = "classify.jsonl"
metric = "exact"

[[stages]]
name = "draft"
prompt = "draft.md"
"""
CODE_STAGE = """
[[stages]]
name = "echo"
python = "echo:run"
fixtures = "classify.jsonl"
metric = "exact"
"""
FILLER = "".join(f"Rule {number}.\n" for number in range(8))
PROMPT = f"Name the topic.\n{FILLER}Be exact.\n{FILLER.lower()}<message>{{{{ message }}}}</message>\n"
HARMFUL = PROMPT.replace("Be exact.", "Guess.")
HARMLESS = PROMPT.replace("Name the topic.", "Please name the topic.")
CASES = [{"id": f"c{n}", "input": {"message": f"topic{n}"}, "expect": f"topic{n}"} for n in range(4)]


def answer(request):
    """Told to guess, the model misses one case, which blocks in a set this small."""
    topic = re.search("<message>(.*)</message>", request.text)[1]
    return "no idea" if "Guess." in request.text and topic == "topic0" else topic


class Team(Actions):
    def __init__(self, project, github, model, capfd, folder):
        super().__init__(github, folder)
        self.project = project
        self.model = model
        self._capfd = capfd
        model.reply = answer
        files = {"stageblame.toml": CONFIG, "classify.md": PROMPT, "draft.md": "Reply to {{ input }}"}
        project.commit(files | {"classify.jsonl": CASES, "README.md": "Support"})

    def commit(self, files, branch="edit"):
        exists = self.project.git("branch", "--list", branch)
        self.project.git("switch", "--quiet", *([branch] if exists else ["--create", branch, "main"]))
        return self.project.commit(files)

    def push(self, files, **inputs):
        """Commit to the pull request's branch, and run its check."""
        self.commit(files)
        return self.run(self.pull_request(), **inputs)

    def run(self, trigger, **inputs):
        return self.execute(self.prepare(trigger, **inputs))

    def execute(self, step):
        self.github.requests.clear()
        self.model.requests.clear()
        with mock.patch.dict(os.environ, step.environment):
            exit_code = main()
        return self.finish(step, exit_code, "".join(self._capfd.readouterr()))

    def start(self, step):
        """As a process of its own, for what depends on signals and pipes."""
        command = [sys.executable, "-c", "from stageblame_bot.main import main; raise SystemExit(main())"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=os.environ | step.environment, cwd=step.workspace, **pipes)

    def accept(self, login="maintainer", reason="The old labels were wrong."):
        return self.run(self.comment(login, f"/stageblame accept {reason}"))

    @property
    def head(self):
        return self.project.git("rev-parse", "edit")

    @property
    def said(self):
        """The bot's comments."""
        return [each["body"] for each in self.github.comments if (each["user"] or {}).get("login") == BOT]
