"""The real Dockerfile, built and run as the runner would. Run by `make test-container`."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from stageblame.jobs.demo import build_repository, stand_in
from tests.fakes.actions import Actions, git
from tests.fakes.github import serving

ROOT = Path(__file__).parents[2]
IMAGE = "localhost/stageblame"
MOUNTS = ("workspace", "workflow", "file_commands", "runner_temp", "home")
RUNNER_USER = 1001 if os.geteuid() == 0 else os.geteuid()
# Where the network has a certificate authority of its own, pip needs it inside too.
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
TRUST = ["-v", f"{os.environ['PIP_CERT']}:{CERTIFICATES}:ro"] if "PIP_CERT" in os.environ else []


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Docker:
    def build(self):
        subprocess.run(["docker", "build", "--no-cache", "--tag", IMAGE, ROOT], check=True)

    def run(self, options=(), command=()):
        entrypoint = ["--entrypoint", ""] if command else []
        docker = ["docker", "run", "--rm", "--network", "host", *entrypoint, *options, IMAGE, *command]
        return subprocess.run(docker, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


class Buildah:
    def build(self):
        base = ["--pull=never", "--build-arg", "BASE=localhost/stageblame-base"]
        subprocess.run(["buildah", "rmi", IMAGE], capture_output=True)
        subprocess.run(["buildah", "bud", *base, *TRUST, "--tag", IMAGE, ROOT], check=True)

    def run(self, options=(), command=()):
        config = json.loads(output("buildah", "inspect", "--type", "image", IMAGE))["OCIv1"]["config"]
        container = output("buildah", "from", "--pull=never", IMAGE)
        options = ["--workingdir" if option == "--workdir" else option for option in options]
        buildah = ["buildah", "run", *TRUST, *options, container, "--", *(command or config["Entrypoint"])]
        try:
            return subprocess.run(buildah, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        finally:
            output("buildah", "rm", container)


@pytest.fixture(scope="module")
def engine():
    has_docker = subprocess.run("docker info", shell=True, capture_output=True).returncode == 0
    engine = Docker() if has_docker else Buildah()
    began = time.monotonic()
    engine.build()
    print(f"\n{type(engine).__name__} built the image in {time.monotonic() - began:.0f} s")
    return engine


def run_action(engine, actions, step):
    for path in step.folder.rglob("*"):
        os.lchown(path, RUNNER_USER, -1)
    options = ["--workdir", "/github/workspace", "-e", "HOME=/github/home"]
    for name in MOUNTS:
        options += ["-v", f"{step.folder / name}:/github/{name}"]
    for name, value in step.environment.items():
        options += ["-e", f"{name}={value.replace(str(step.folder), '/github')}"]
    done = engine.run(options)
    print(done.stdout)
    assert {path.lstat().st_uid for path in step.folder.rglob("*")} == {RUNNER_USER}
    assert git(step.workspace, "-c", "safe.directory=*", "status", "--porcelain") == ""
    return actions.finish(step, done.returncode, done.stdout)


def test_python_dependencies_stay_under_450_mib(engine):
    sizes = engine.run(command=["du", "-smxl", "/opt/stageblame", "/"]).stdout.splitlines()
    ours, whole = (int(line.split()[0]) for line in sizes)
    print(f"\nOur environment takes {ours} MiB of the image's {whole} MiB")

    assert ours < 450


def test_two_edit_pull_request_gets_one_comment_a_failing_status_and_a_red_job(engine, tmp_path):
    pull_request = build_repository(tmp_path / "origin")
    with serving(tmp_path / "origin") as github, stand_in():
        actions = Actions(github, tmp_path)
        step = actions.prepare(actions.pull_request(pull_request.branch))
        step.environment |= {name: os.environ[name] for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY")}

        run_action(engine, actions, step)

    assert (step.exit_code, step.report["blamed"]) == (1, ["classify"])
    (comment,) = github.comments
    assert step.summary.strip() in comment["body"]
    assert github.status(pull_request.head)["state"] == "failure"
    assert {each["path"] for each in github.review_comments} == {"prompts/classify.md"}
    assert len(github.requests) <= 10
    assert any((step.folder / "runner_temp/stageblame-cache").glob("*.sqlite3"))


def test_each_side_runs_on_its_own_version_of_a_third_party_package(engine, project, tmp_path):
    """Since version 22, `packaging` refuses such versions. Our own environment has a later one too."""
    stage = "from packaging.version import parse\ndef run(text): return str(parse(text))"
    config = '[[stages]]\nname = "parse"\npython = "stage:run"\nfixtures = "cases.jsonl"\nmetric = "exact"'
    cases = [{"id": f"c{n}", "input": f"nightly-{n}", "expect": f"nightly-{n}"} for n in range(20)]
    project.write({"stage.py": stage, "stageblame.toml": config, "cases.jsonl": cases})
    project.commit({"requirements.txt": "packaging==21.3", "lib/pydantic.py": "raise SystemExit(9)"})
    project.git("switch", "--create", "edit")
    project.commit({"requirements.txt": "packaging==24.2"})
    with serving(project.root) as github:
        actions = Actions(github, tmp_path)
        step = actions.prepare(actions.pull_request())
        step.environment["PYTHONPATH"] = str(step.workspace / "lib")

        run_action(engine, actions, step)

    conformance = step.report["stages"][0]["frozen"]["conformance"]
    assert (step.exit_code, conformance["base"], conformance["head"]) == (1, 1, 0)
    assert "InvalidVersion" in github.comments[0]["body"]
