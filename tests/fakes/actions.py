"""GitHub Actions around the bot: events, test merges, depth-1 checkouts and the workflows' tokens."""

import base64
import itertools
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import yaml

from tests.fakes.github import BOT, REPOSITORY

NUMBER = 7


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *args], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def permissions(workflow, job):
    text = (files("stageblame.jobs") / "workflows" / f"{workflow}.yml").read_text()
    return yaml.safe_load(text)["jobs"][job]["permissions"]


@dataclass(frozen=True)
class Trigger:
    """An event and the run that it starts."""

    event: str
    payload: dict
    sha: str
    ref: str
    reports_on: str
    permissions: dict
    run_id: int
    attempt: int = 1

    def again(self):
        return replace(self, attempt=self.attempt + 1)


@dataclass
class Step:
    """What the runner prepares for the action, and what the action leaves behind."""

    trigger: Trigger
    folder: Path
    environment: dict
    exit_code: int | None = None
    log: str = ""

    @property
    def workspace(self):
        return self.folder / "workspace"

    @property
    def summary(self):
        return (self.folder / "file_commands/summary").read_text()

    @property
    def outputs(self):
        text = (self.folder / "file_commands/output").read_text()
        return {name: value for name, _, value in re.findall(r"(?ms)^([\w-]+)<<(\w+)\n(.*?)\n\2$", text)}

    @property
    def report(self):
        return json.loads((self.workspace / self.outputs["json-report"]).read_text())

    @property
    def commands(self):
        """The lines of the log that the runner would obey."""
        obeyed, resume = [], None
        for line in re.split(r"[\r\n]", self.log):
            if resume:
                resume = None if line.strip() == f"::{resume}::" else resume
            elif stop := re.match(r"\s*::stop-commands::(.+)", line):
                resume = stop[1]
            elif line.lstrip().startswith("::") or "##[" in line:
                obeyed.append(line)
        return obeyed


class Actions:
    def __init__(self, github, folder):
        self.github = github
        self.folder = folder
        self._run_ids = itertools.count(500)
        git(github.origin, "config", "uploadpack.allowAnySHA1InWant", "true")

    def pull_request(self, branch="edit", *, fork=False, base_sha=None):
        """Open the pull request, or push to it."""
        head = git(self.github.origin, "rev-parse", branch)
        source = {"full_name": "visitor/support" if fork else REPOSITORY}
        base = {"ref": "main", "sha": base_sha or git(self.github.origin, "rev-parse", "main")}
        pull = {"number": NUMBER, "head": {"ref": branch, "sha": head, "repo": source}, "base": base}
        self.github.pulls[NUMBER] = pull
        granted = permissions("stageblame", "stageblame")
        granted = dict.fromkeys(granted, "read") if fork else granted
        payload = {"action": "synchronize", "number": NUMBER, "pull_request": pull}
        merge = self._merge("main", head)
        return self._trigger("pull_request", payload, merge, f"refs/pull/{NUMBER}/merge", head, granted)

    def merge_group(self, branch="edit"):
        """The queue squashes here, so none of the pull request's commits are in it."""
        base = git(self.github.origin, "rev-parse", "main")
        head = self._merge(base, branch, squash=True)
        ref = f"refs/heads/gh-readonly-queue/main/pr-{NUMBER}-{base}"
        group = {"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/main"}
        payload = {"action": "checks_requested", "merge_group": group}
        return self._trigger("merge_group", payload, head, ref, head, permissions("stageblame", "stageblame"))

    def on_branch(self, event, branch="main", **payload):
        commit = git(self.github.origin, "rev-parse", branch)
        granted = permissions("stageblame-baseline", "baseline")
        return self._trigger(event, payload, commit, f"refs/heads/{branch}", commit, granted)

    def comment(self, login, body, action="created"):
        comment = self.github.comment(NUMBER, login, body) | {"author_association": "MEMBER"}
        issue = {"number": NUMBER, "pull_request": {"url": f"{self.github.api_url}/pulls/{NUMBER}"}}
        trigger = self.on_branch("issue_comment", action=action, issue=issue, comment=comment)
        return replace(trigger, permissions=permissions("stageblame-accept", "accept"))

    def prepare(self, trigger, *, checkout=None, stored_credentials=False, login=BOT, **inputs):
        folder = Path(tempfile.mkdtemp(prefix="job-", dir=self.folder))
        for name in ("workspace", "workflow", "file_commands", "runner_temp", "home"):
            (folder / name).mkdir()
        (folder / "workflow/event.json").write_text(json.dumps(trigger.payload))
        for name in ("output", "summary"):
            (folder / "file_commands" / name).touch()
        token = self.github.issue_token(trigger.permissions, login)
        if trigger.event != "issue_comment":
            self._check_out(folder / "workspace", checkout or trigger.sha, stored_credentials and token)
        environment = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": trigger.event,
            "GITHUB_EVENT_PATH": folder / "workflow/event.json",
            "GITHUB_SHA": trigger.sha,
            "GITHUB_REF": trigger.ref,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": trigger.run_id,
            "GITHUB_RUN_ATTEMPT": trigger.attempt,
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_WORKSPACE": folder / "workspace",
            "GITHUB_OUTPUT": folder / "file_commands/output",
            "GITHUB_STEP_SUMMARY": folder / "file_commands/summary",
            "RUNNER_TEMP": folder / "runner_temp",
            "INPUT_GITHUB-TOKEN": token,
            **{f"INPUT_{name.upper().replace('_', '-')}": value for name, value in inputs.items()},
        }
        return Step(trigger, folder, {name: str(value) for name, value in environment.items()})

    def finish(self, step, exit_code, log):
        step.exit_code, step.log = exit_code, log
        trigger = step.trigger
        self.github.finish_job(trigger.run_id, trigger.event, trigger.reports_on, "stageblame", exit_code)
        return step

    def _trigger(self, event, payload, *facts):
        repository = {"full_name": REPOSITORY, "default_branch": "main"}
        return Trigger(event, payload | {"repository": repository}, *facts, next(self._run_ids))

    def _merge(self, base, head, *, squash=False):
        tree = git(self.github.origin, "merge-tree", "--write-tree", base, head)
        parents = ["-p", base] if squash else ["-p", base, "-p", head]
        return git(self.github.origin, "commit-tree", tree, *parents, "-m", f"Merge {os.urandom(4).hex()}")

    def _check_out(self, workspace, commit, token):
        git(workspace, "init", "--quiet", "--template=")
        git(workspace, "fetch", "--quiet", "--depth=1", self.github.origin.as_uri(), commit)
        git(workspace, "checkout", "--quiet", "--detach", commit)
        config = f'[remote "origin"]\nurl = {self.github.url}/{REPOSITORY}\n'
        if token:
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config += f'[http "{self.github.url}/"]\nextraheader = AUTHORIZATION: basic {basic}\n'
        with (workspace / ".git/config").open("a") as file:
            file.write(config)
