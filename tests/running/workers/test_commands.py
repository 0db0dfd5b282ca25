import pytest

from stageblame.running.outcomes import Answer, RunStopped, Unmeasured
from tests.running.workers.harness import CONFIG, config, outcomes

SCRIPT = """
    while read -r line; do
      case "$line" in
        '"fails"') echo "no such account" >&2; exit 3 ;;
        '"is limited"') echo "429" >&2; exit 75 ;;
        '"has no key"') echo "OPENAI_API_KEY is not set" >&2; exit 75 ;;
        '"is broke"') echo "429 insufficient_quota" >&2; exit 75 ;;
        '"chats"') echo "loading"; echo 1 ;;
        '"floods"') cat /dev/zero ;;
        '"hangs"') sleep 600 ;;
        '"lingers"') sleep 600 & echo 1 ;;
        '"pid"') echo $$ ;;
        '"word"') cat word.json ;;
        *) echo "$line" ;;
      esac
    done
"""


def commit_command(project, **settings):
    command = config(command=["sh", "stage.sh"], **settings)
    return project.commit({"stage.sh": SCRIPT, "word.json": '"base"\n', CONFIG: command})


@pytest.mark.parametrize("persistent", [False, True])
def test_a_command_that_misbehaves_fails_only_that_case(project, persistent):
    commit_command(project, persistent=persistent)
    acts = ["é", "fails", "is limited", "chats", "floods", "lingers", {"a": [1]}]
    first, failed, limited, chatty, flooded, lingering, last = outcomes(project, acts, together=False)
    assert (first, lingering, last) == (Answer("é"), Answer(1), Answer({"a": [1]}))
    assert (failed.kind, failed.reason) == ("crash", "sh exited with status 3: no such account")
    assert (type(limited), limited.lasting) == (Unmeasured, False)
    assert "send logs to stderr" in chatty.reason
    assert "larger than 16 MiB" in flooded.reason


@pytest.mark.parametrize(("persistent", "inputs"), [(False, ["hangs"]), (True, [1, "hangs"])])
def test_a_command_that_hangs_times_out(project, persistent, inputs):
    commit_command(project, persistent=persistent, timeout=0.2)
    assert outcomes(project, inputs, together=False)[-1].kind == "timeout"


@pytest.mark.parametrize(("persistent", "processes"), [(False, 3), (True, 1)])
def test_only_a_persistent_command_is_kept_between_cases(project, persistent, processes):
    commit_command(project, persistent=persistent)
    assert len({each.output for each in outcomes(project, ["pid"] * 3, together=False)}) == processes


def test_a_command_runs_in_its_own_revisions_files(project):
    base = commit_command(project)
    project.write({"word.json": '"head"'})
    assert outcomes(project, ["word"], rev=base) + outcomes(project, ["word"]) == [
        Answer("base"),
        Answer("head"),
    ]


def test_a_missing_program_is_named_with_the_fix(project):
    project.commit({CONFIG: config(command=["no-such-program"])})
    [found] = outcomes(project, [1])
    assert found.kind == "load"
    assert found.reason.startswith("cannot start `no-such-program`: No such file or directory. Install it")


def test_a_temporary_failure_that_names_a_missing_key_or_a_spent_quota_stops_the_run(project):
    commit_command(project)
    assert [type(each) for each in outcomes(project, ["has no key", "is broke"])] == [RunStopped] * 2
