CONFIG = "".join(
    f'[[stages]]\nname = "{name}"\npython = "app:{name}"\nfixtures = "cases.jsonl"\n'
    for name in ("sort", "reply")
)
APP = """
    PROMPTS = {
        "sort": "kind, and exact",
        "unused": "",
        "reply": "kind, and short",
    }
    def sort(n): return PROMPTS["sort"][:4]
    def reply(n): return PROMPTS["reply"][:4]
"""


def test_two_edits_to_one_table_of_prompts_are_told_apart(project):
    cases = [{"id": str(n), "input": n, "expect": "kind"} for n in range(12)]
    project.commit({"stageblame.toml": CONFIG, "cases.jsonl": cases, "app.py": APP})
    project.edit("app.py", "kind, and exact", "rude, and exact")
    project.edit("app.py", "short", "brief")

    run = project.check()

    assert run.report["culprits"] == [{"kind": "stage", "stages": ["sort"], "paths": ["app.py"]}]
    assert "The cause is in app.py line 2." in " ".join(run.stdout.split())
