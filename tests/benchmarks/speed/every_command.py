"""Time the commands that no other measure covers, on a small and a large input."""

from stageblame.experiments.calibration import this_month
from tests.benchmarks.speed.model import serving
from tests.benchmarks.speed.workbench import MESSAGE, STAGEBLAME, cases, pipeline, prompt, timed

SIZES = (400, 40_000)
JUDGE = '[judge]\nmodel = "openai:judge"\n[rubric]\naccuracy = "Is right."\n'


def _stopwatch(project, model):
    def time(*arguments, exit_codes=(0,)):
        return timed([STAGEBLAME, *arguments], project, model, project.root.parent, exit_codes)

    return time


def _regression(model, count):
    with pipeline(stages=1, frozen=100, integration=count, flips=0.02) as project:
        time, size = _stopwatch(project, model), f"{count:,} cases"
        project.write({"stage0.md": prompt("stage0", flips=0.02, harm=0.07)})
        check = ["check", "--html", "../report.html", "--markdown", "../report.md"]
        yield "plan", size, time("plan")
        yield "check, cold", size, time(*check, exit_codes=(1,))
        yield "check, cached", size, time(*check, exit_codes=(1,))
        yield "explain", size, time("explain")


def _review(model, count):
    with pipeline(stages=1, frozen=1) as project:
        proposals = [{"id": case["n"], "input": case, "proposed": case["label"]} for case in cases(count)]
        project.write({"frozen.jsonl": proposals})
        reading = _stopwatch(project, model)("fixtures", "review", "--export", "../labels.csv")
        yield "fixtures review --export", f"{count:,} labels", reading


def _judge(model, count):
    with pipeline(stages=1, frozen=count) as project:
        time, texts = _stopwatch(project, model), count // 10
        project.edit("stageblame.toml", 'metric = { type = "exact" }\n', f'metric = "rubric"\n{JUDGE}')
        yield "judge sample", f"{count:,} cases", time("judge", "sample")
        known = {"month": this_month(), "by": "synthetic", "input": MESSAGE}
        graded = [{"id": n, "output": f"Reply {n}", "grades": {"accuracy": 5}, **known} for n in range(texts)]
        project.write({"judge-grades.jsonl": graded})
        yield "judge calibrate", f"{texts:,} texts", time("judge", "calibrate", exit_codes=(0, 1))


def _init(model, count):
    with pipeline(stages=1, frozen=1) as project:
        files = count // 8
        helpers = "".join(f"def helper{n}(text):\n    return text.strip() * {n}\n\n\n" for n in range(20))
        modules = {f"app/part{n // 50}/module{n}.py": f"{helpers}VALUE = {n}\n" for n in range(files)}
        project.commit({"stageblame.toml": None, "prompts/reply.md": "Answer {{ message }}", **modules})
        yield "init", f"{files:,} files", _stopwatch(project, model)("init")


def every_command():
    """It has no targets, so it prints a table of its own. No memory reads lower than this script's."""
    print("\n| Command | Input | Wall | CPU | Memory | Calls |\n|---|--:|--:|--:|--:|--:|")
    with serving() as model:
        for commands in (_regression, _review, _judge, _init):
            for count in SIZES:
                for name, size, (wall, cpu, mebibytes, calls) in commands(model, count):
                    figures = f"{wall:.1f} s | {cpu:.1f} s | {mebibytes:.0f} MiB | {calls:,}"
                    print(f"| {name} | {size} | {figures} |", flush=True)
    return ()
