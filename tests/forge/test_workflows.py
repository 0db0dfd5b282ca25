"""The shipped workflows, run by act against a pull request in Gitea. Run by `make test-forge`.

act cannot run a container action, so the workflows name the composite one instead. It cannot download
actions here either, so the cache and artifact actions have the stand-ins beside this file.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from stageblame.jobs.demo import build_repository, stand_in
from tests.browser.chromium import chromium
from tests.fakes.actions import git
from tests.forge import gitea as forge

ROOT = Path(__file__).parents[2]
STAND_INS = Path(__file__).parent / "stand-ins"
PICTURES = ROOT / ".tools/pictures"
SHIPPED = ("action", "bot", "fixtures", "requirements", "LICENSE", "README.md", "pyproject.toml")


class Forge:
    """The demo's two-edit pull request, and a runner for it."""

    def __init__(self, gitea, folder):
        self.gitea = gitea
        self.folder = folder
        self.clone = folder / "clone"
        self.run_ids = itertools.count(1)
        demo = build_repository(self.clone)
        self.branch = demo.branch
        git(self.clone, "push", gitea.push_url, "main", self.branch)
        forge.wait_until(lambda: not gitea.call("GET", f"/repos/{forge.REPOSITORY}")["empty"])
        gitea.call("POST", "pulls", {"title": demo.title, "head": self.branch, "base": "main"})
        (folder / "stageblame").mkdir()
        subprocess.run(["cp", "-r", *SHIPPED, folder / "stageblame"], cwd=ROOT, check=True)

    @property
    def head(self):
        return git(self.clone, "rev-parse", self.branch)

    @property
    def comments(self):
        listed = self.gitea.call("GET", "issues/1/comments")
        return [each for each in listed if each["user"]["login"] == "stageblame"]

    @property
    def status(self):
        return self.gitea.call("GET", f"commits/{self.head}/status")["state"]

    def push(self, message):
        git(self.clone, "commit", "--all", "--message", message)
        git(self.clone, "push", self.gitea.push_url, self.branch)
        forge.wait_until(lambda: self.gitea.call("GET", "pulls/1")["head"]["sha"] == self.head)

    def check(self, workflow="stageblame"):
        """Gitea makes no test merge, so one is made here, and checked out one commit deep."""
        tree = git(self.clone, "merge-tree", "--write-tree", "main", self.branch)
        merge = git(self.clone, "commit-tree", tree, "-p", "main", "-p", self.branch, "-m", "Merge")
        git(self.clone, "branch", "--force", "merge", merge)
        payload = {"action": "synchronize", "number": 1, "pull_request": self.gitea.call("GET", "pulls/1")}
        return self.act(workflow, "pull_request", payload, "merge")

    def act(self, workflow, event, payload, branch="main"):
        run_id = next(self.run_ids)
        run = self.folder / f"run-{run_id}"
        git(self.folder, "clone", "--depth=1", "--branch", branch, self.clone.as_uri(), run / "support")
        git(run / "support", "remote", "set-url", "origin", self.gitea.remote)
        text = (ROOT / f"action/stageblame/jobs/workflows/{workflow}.yml").read_text()
        (run / "workflow.yml").write_text(text.replace("OWNER/stageblame@", "OWNER/stageblame/action/host@"))
        repository = self.gitea.call("GET", f"/repos/{forge.REPOSITORY}")
        (run / "event.json").write_text(json.dumps(payload | {"repository": repository}))
        variables = {
            "GITHUB_API_URL": f"{self.gitea.url}/api/v1",
            "GITHUB_SERVER_URL": self.gitea.url,
            "GITHUB_REPOSITORY": forge.REPOSITORY,
            "GITHUB_RUN_ID": run_id,
            "OPENAI_BASE_URL": os.environ["OPENAI_BASE_URL"],
            "STORE": self.folder / "store",
        }
        command = [
            *("act", event, "--workflows", run / "workflow.yml", "--eventpath", run / "event.json"),
            *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
            *("--action-offline-mode", "--no-cache-server", "--action-cache-path", run / "act"),
            *(
                "--secret",
                f"GITHUB_TOKEN={self.gitea.tokens['stageblame']}",
                "--secret",
                "OPENAI_API_KEY=unused",
            ),
            *(f"--env={name}={value}" for name, value in variables.items()),
            f"--local-repository=OWNER/stageblame@v1={self.folder / 'stageblame'}",
            *(
                f"--local-repository=actions/{name}@{ref}={STAND_INS / name}"
                for name, ref in re.findall(r"actions/(cache|\w+-artifact)[\w/]*@(\w+)", text)
            ),
        ]
        environment = os.environ | {"ACT_DISABLE_VERSION_CHECK": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=run / "support", env=environment, **pipes)
        print(done.stdout)
        shutil.rmtree(run)
        return done

    def photograph(self, name):
        """Save the page and our comment, and return the comment's text."""
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 900}, device_scale_factor=1.5)
            credentials = {"user_name": "maintainer", "password": forge.PASSWORD}
            page.request.post(f"{self.gitea.url}/user/login", form=credentials)
            page.goto(f"{self.gitea.url}/{forge.REPOSITORY}/pulls/1")
            comment = page.locator(f"#issuecomment-{self.comments[0]['id']} > .content")
            comment.screenshot(path=PICTURES / f"{name}-comment.png")
            shown = comment.inner_text()
            for fold in comment.locator("summary").all():
                fold.click()
            page.screenshot(path=PICTURES / f"{name}-page.png", full_page=True)
            return shown


@pytest.fixture
def pull_request(tmp_path):
    with forge.serving() as gitea, stand_in():
        yield Forge(gitea, tmp_path)


def test_two_edits_are_blocked_then_accepted_and_a_fix_edits_the_same_comment(pull_request):
    assert pull_request.check().returncode == 1
    (blocked,) = pull_request.comments
    assert pull_request.status == "failure"
    shown = pull_request.photograph("blocked")
    assert re.search(r"classify costs [\d.]+ points", shown)
    assert "<!--" not in shown
    assert "This report is for" not in shown

    body = {"body": "/stageblame accept Disputes move to the new billing queue next week."}
    command = pull_request.gitea.call("POST", "issues/1/comments", body)
    issue = pull_request.gitea.call("GET", "issues/1")
    pull_request.act(
        "stageblame-accept", "issue_comment", {"action": "created", "issue": issue, "comment": command}
    )
    assert "Re-run failed jobs" in pull_request.comments[1]["body"]  # Gitea has no API for that
    assert pull_request.check().returncode == 0
    assert pull_request.status == "success"
    assert "Accepted by maintainer" in pull_request.photograph("accepted")

    git(pull_request.clone, "checkout", "main", "--", "prompts/classify.md")
    pull_request.push("Restore the classifier's definitions")
    assert pull_request.check().returncode == 0
    fixed, _reply = pull_request.comments
    assert (fixed["id"], pull_request.status) == (blocked["id"], "success")
    shown = pull_request.photograph("fixed")
    assert "Accepted" not in shown
    assert "costs" not in shown


def test_sharded_workflow_gives_one_verdict_from_the_shards_answers(pull_request):
    git(pull_request.clone, "checkout", "main", "--", "prompts/classify.md")
    pull_request.push("Keep only the edit to the draft")

    done = pull_request.check("stageblame-sharded")

    calls = dict(re.findall(r"shard-(\d).*This shard made ([\d,]+) model calls", done.stdout))
    assert len(calls) == 3
    assert "0" not in calls.values()
    assert (done.returncode, pull_request.status) == (0, "success")
    (comment,) = pull_request.comments
    # The shards leave the last job only the judge's calibration, and fresh draws of 8 losses and 8 gains.
    graded = (pull_request.clone / "judge-grades.jsonl").read_text().splitlines()
    calls_per_case = 6  # extract and classify once; draft and the judge on each side
    assert f"· {len(graded) + 16 * calls_per_case} model calls" in comment["body"]
