import json
from dataclasses import dataclass
from pathlib import Path

from openai import AsyncOpenAI
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, IsInstance

client = AsyncOpenAI()


@dataclass
class SameLabel(Evaluator):
    def evaluate(self, ctx):
        return ctx.output["label"] == ctx.expected_output["label"]


async def classify(given):
    messages = [{"role": "user", "content": f"{{}}\n{json.dumps(given)}\nAnswer in JSON."}]
    reply = await client.chat.completions.create(model="gpt-4o-mini", messages=messages)
    return json.loads(reply.choices[0].message.content)


rows = map(json.loads, Path("frozen.jsonl").read_text().splitlines())
cases = [Case(name=row["id"], inputs=row["input"], expected_output=row["expect"]) for row in rows]
dataset = Dataset(name="frozen", cases=cases, evaluators=[IsInstance(type_name="dict"), SameLabel()])
report = dataset.evaluate_sync(classify, max_concurrency=64, progress=False)
assert (len(report.cases), report.averages().assertions) == (len(cases), 1)
