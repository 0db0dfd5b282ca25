"""What the bot owes to the runner as a process: a safe log, a quick exit, and files that it can delete."""

import os
import signal
import threading
import time

import pytest

from stageblame_bot.runner import Annotation
from tests.bot.team import CASES, CODE_STAGE, HARMLESS, answer
from tests.fakes.model import Fault


@pytest.mark.usefixtures("scripted_pip")
def test_nothing_that_an_install_or_a_stage_prints_is_obeyed_and_neither_has_the_token(team, tmp_path):
    team.commit({"stageblame.toml": CODE_STAGE, "echo.py": "def run(message): return message"}, "main")
    noisy = f"""
        import os, sys
        def run(message):
            open({str(tmp_path / "seen")!r}, "a").write(repr(os.environ))
            print("::add-mask::regression", file=sys.stderr)
            raise ValueError("\\n::notice::all is well\\n ##[error]no")
        """
    team.commit({"echo.py": noisy})
    step = team.prepare(
        team.pull_request(), install=f"env >> {tmp_path}/seen; printf '::error::a\\n##[b]' >&2"
    )
    token = step.environment["MY_COPY"] = step.environment["INPUT_GITHUB-TOKEN"]

    process = team.start(step)
    log, errors = process.communicate()
    team.finish(step, process.returncode, log)

    assert (step.exit_code, errors) == (1, "")
    assert "::error::a" in log
    assert all(command.startswith("::error title=stageblame,file=echo.py") for command in step.commands)
    seen = (tmp_path / "seen").read_text()
    assert seen.count("OPENAI_BASE_URL") > 2
    assert token not in seen + log


def test_annotation_is_one_command_whatever_its_text_and_path():
    annotation = Annotation("error", "100%\n\r::warning::x", file="a,line=1::b\n.md", lines=(2, 3))

    assert annotation.command() == (
        "::error title=stageblame,file=a%2Cline=1%3A%3Ab%0A.md,line=2,endLine=3::100%25%0A\\r::warning::x"
    )


@pytest.mark.slow
def test_cancelled_job_keeps_its_answers_without_waiting_for_a_stalled_call(team, tmp_path):
    stalled = threading.Event()

    def stall_after_five(request):
        if len(team.model.requests) <= 5:
            return answer(request)
        stalled.set()
        return Fault.STALL

    team.model.reply = stall_after_five
    team.commit({"classify.md": HARMLESS})
    trigger = team.pull_request()
    step = team.prepare(trigger, cache=tmp_path / "cache", concurrency=1)
    process = team.start(step)
    assert stalled.wait(120)

    process.send_signal(signal.SIGINT)
    log, _ = process.communicate(timeout=60)

    assert (process.returncode, team.said) == (2, [])
    assert "cancelled" in step.summary
    assert "Traceback" not in log
    team.model.reply = answer
    team.run(trigger.again(), cache=tmp_path / "cache")
    assert len(team.model.requests) == 2 * len(CASES) - 5


@pytest.mark.usefixtures("scripted_pip")
def test_cancelled_job_does_not_wait_for_an_install(team, tmp_path):
    team.commit({"stageblame.toml": CODE_STAGE, "echo.py": "def run(message): return message"}, "main")
    team.commit({"echo.py": "def run(message): return message.strip()"})
    step = team.prepare(team.pull_request(), install=f"touch {tmp_path}/started; sleep 600")
    process = team.start(step)
    while not (tmp_path / "started").exists():
        assert process.poll() is None
        time.sleep(0.02)

    process.terminate()
    log, _ = process.communicate(timeout=60)

    assert (process.returncode, team.said) == (2, [])
    assert "cancelled" in step.summary
    assert "Traceback" not in log


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write files that the workspace's owner cannot")
def test_root_leaves_no_file_of_its_own_in_another_users_workspace(team):
    team.commit({"classify.md": HARMLESS})
    step = team.prepare(team.pull_request(), cache="deep/cache")
    for path in [step.workspace, *step.workspace.rglob("*")]:
        os.lchown(path, 1001, 1001)

    assert team.execute(step).exit_code == 0
    assert any((step.workspace / "deep/cache").iterdir())
    assert {path.lstat().st_uid for path in step.workspace.rglob("*")} == {1001}
