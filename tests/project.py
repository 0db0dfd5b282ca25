"""A user's repository in a scratch folder, driven through the command line."""

import json
import subprocess
import textwrap
from dataclasses import dataclass

from click.testing import CliRunner

from stageblame import cli


@dataclass
class Run:
    exit_code: int
    stdout: str
    stderr: str
    report: dict | None
    markdown: str | None

    def stage(self, name):
        return next(stage for stage in self.report["stages"] if stage["name"] == name)

    def notes(self, kind):
        return [note for note in self.report["notes"] if note["kind"] == kind]


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args):
        settings = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "maintenance.auto=false",
        ]
        done = subprocess.run(["git", *settings, *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Text is dedented, a list becomes JSON Lines, a dict JSON, and None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            match content:
                case None:
                    path.unlink()
                case bytes():
                    path.write_bytes(content)
                case list():
                    path.write_text("".join(json.dumps(row) + "\n" for row in content))
                case dict():
                    path.write_text(json.dumps(content))
                case _:
                    path.write_text(textwrap.dedent(content).lstrip("\n"))

    def edit(self, name, old, new):
        path = self.root / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD")

    def cli(self, *args):
        return CliRunner().invoke(cli.main, [str(arg) for arg in args], catch_exceptions=False)

    def check(self, *args):
        """Compare the working tree with `main`, unless the arguments say otherwise."""
        return self._reporting("check", "--markdown", self.root.parent / "report.md", *args)

    def plan(self, *args):
        return self._reporting("plan", *args)

    def run(self, *args):
        return self._reporting("run", *args)

    def explain(self, *args):
        return self._reporting("explain", *args)

    def _reporting(self, *args):
        report, markdown = self.root.parent / "report.json", self.root.parent / "report.md"
        report.unlink(missing_ok=True)
        markdown.unlink(missing_ok=True)
        result = self.cli(*args, "--json", report)
        return Run(
            result.exit_code,
            result.stdout,
            result.stderr,
            json.loads(report.read_text()) if report.exists() else None,
            markdown.read_text() if markdown.exists() else None,
        )
