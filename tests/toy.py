"""A three-stage pipeline whose prompts are small programs, which the fake model runs.

A prompt starts from `out`, a right answer, and sees its input's keys as variables. So a test says
what an edit does in the edit itself: `if n < 12: out["label"] = "odd"`.
"""

import json
import random

STAGES = ("read", "sort", "reply")
PROMPT = "{{ input | tojson }}\nstage = 'STAGE'\n# one\n#\n# two\n#\n# three\n#\n# four\n"
CONFIG = """
[model]
name = "openai:toy"

[[stages]]
name = "read"
prompt = "read.md"
contract = "contract.json"
fixtures = "read.jsonl"
metric = { type = "exact" }

[[stages]]
name = "sort"
prompt = "sort.md"
contract = "contract.json"
fixtures = "sort.jsonl"
metric = { type = "accuracy", field = "label" }

[[stages]]
name = "reply"
prompt = "reply.md"
contract = "contract.json"
fixtures = "reply.jsonl"
metric = { type = "exact" }

[integration]
fixtures = "integration.jsonl"
"""


def label(n):
    return "rare" if n % 10 == 9 else "odd" if n % 2 else "even"


def _right(stage, given):
    n = given["n"]
    if stage == "read":
        return {"n": n, "fact": "kept"}
    if stage == "sort":
        return {"n": n, "label": label(n)}
    return {"n": n, "answer": given["label"]}


class Toy:
    def __init__(self, project, model, cases=40, frozen=20):
        self.project, self.model = project, model
        self.provider = ""
        """Runs after every prompt, as a change on the provider's side would."""
        model.reply = self._reply
        files = {"stageblame.toml": CONFIG, "contract.json": {"type": "object", "required": ["n"]}}
        for stage in STAGES:
            inputs = [{"n": n, "fact": "kept", "label": label(n)} for n in range(frozen)]
            files[f"{stage}.md"] = PROMPT.replace("STAGE", stage)
            files[f"{stage}.jsonl"] = [
                {"id": f"f{given['n']}", "input": given, "expect": _right(stage, given)} for given in inputs
            ]
        files["integration.jsonl"] = [
            {
                "id": f"i{n}",
                "input": {"n": n},
                "expect": {stage: _right(stage, {"n": n, "label": label(n)}) for stage in STAGES},
            }
            for n in range(cases)
        ]
        project.commit(files)

    def edit(self, stage, code="# reworded", at="one"):
        self.project.edit(f"{stage}.md", f"# {at}", code)

    def change_case(self, file, case, **keys):
        rows = map(json.loads, (self.project.root / file).read_text().splitlines())
        self.project.write({file: [row | keys if row["id"] == case else row for row in rows]})

    def calls(self, stage):
        return sum(f"stage = '{stage}'" in request.text for request in self.model.requests)

    def _reply(self, request):
        data, _, program = request.text.partition("\n")
        given = json.loads(data)
        # Noise is seeded by the request and how often it was made, so that no test depends on timing.
        repeat = sum(other.text == request.text for other in self.model.requests)
        noise = random.Random(f"{request.text} {repeat}").random()
        names = {
            **given,
            "input": given,
            "out": _right(program.split("'")[1], given),
            "noise": noise,
            "repeat": repeat,
        }
        exec(f"from tests.fakes.model import *\n{program}\n{self.provider}", names)
        return names["out"]
