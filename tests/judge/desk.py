"""A two-stage pipeline with a judged last stage, and a judge that can be made to drift."""

import re

from stageblame.experiments.calibration import this_month

CONFIG = """
[model]
name = "openai:writer"

[[stages]]
name = "sort"
prompt = "sort.md"
fixtures = "sort.jsonl"
metric = "exact"

[[stages]]
name = "draft"
prompt = "draft.md"
fixtures = "draft.jsonl"
metric = "rubric"

[judge]
model = "openai:judge"

[rubric]
accuracy = "Is right."
tone = "Is polite."
"""
INTEGRATION = '\n[integration]\nfixtures = "integration.jsonl"\n'
GRADES = "judge-grades.jsonl"


def fair(output):
    return {"accuracy": 1 if "wrong" in output else 5, "tone": 2 if "rude" in output else 5}


def harsh(output):
    return {name: max(1, grade - 2) for name, grade in fair(output).items()}


def hates_brevity(output):
    return {"accuracy": 1, "tone": 1} if "brief" in output else fair(output)


def graded(count=40, month=None, by="person"):
    """Texts in four styles, graded fairly. Half are brief."""
    month = month or this_month()
    styles = ["fine", "brief", "wrong", "brief rude"]
    outputs = [f"{styles[n % 4]} {by} {month} {n}" for n in range(count)]
    return [
        {"id": output, "month": month, "by": by, "input": "ask", "output": output, "grades": fair(output)}
        for output in outputs
    ]


class Desk:
    """Each prompt's reply is its own text, less the first word, which names the stage."""

    def __init__(self, project, model, cases=16, chain=False):
        self.project, self.model = project, model
        self.judge = fair
        self.candidate = fair
        model.reply = self._reply
        topics = [f"topic{n}" for n in range(cases)]
        project.commit(
            {
                "stageblame.toml": CONFIG + INTEGRATION * chain,
                "sort.md": "Sort: {{ input }}",
                "draft.md": "Draft: fine {{ input }}",
                "sort.jsonl": [{"id": topic, "input": topic, "expect": topic} for topic in topics],
                "draft.jsonl": [{"id": topic, "input": topic} for topic in topics],
                "integration.jsonl": [
                    {"id": topic, "input": f"live {topic}", "expect": {"sort": f"live {topic}"}}
                    for topic in topics
                ],
                GRADES: graded(),
            }
        )

    def draft(self, style):
        self.project.write({"draft.md": f"Draft: {style} {{{{ input }}}}"})

    def judge_calls(self, text=""):
        return sum(each.body["model"] == "judge" and text in each.text for each in self.model.requests)

    def _reply(self, request):
        if request.body["model"] == "writer":
            return request.text.partition(" ")[2]
        return getattr(self, request.body["model"])(
            re.search(r"(?s)<output>\n(.*)\n</output>", request.text)[1]
        )
