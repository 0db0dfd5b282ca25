import json
import tempfile

import inspect_ai
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import generate


def sample(row):
    prompt = f"{{}}\n{json.dumps(row['input'])}\nAnswer in JSON."
    return Sample(id=row["id"], input=prompt, target=row["expect"]["label"])


@scorer(metrics=[accuracy()])
def same_label():
    async def score(state, target):
        return Score(
            value=CORRECT if json.loads(state.output.completion)["label"] == target.text else INCORRECT
        )

    return score


task = inspect_ai.Task(dataset=json_dataset("frozen.jsonl", sample), solver=generate(), scorer=same_label())
with tempfile.TemporaryDirectory() as logs:
    [log] = inspect_ai.eval(
        task, model="openai-api/openai/gpt-4o-mini", max_connections=64, display="none", log_dir=logs
    )
assert log.results.scores[0].metrics["accuracy"].value == 1
