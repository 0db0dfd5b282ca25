"""What a job spent: calls, tokens and money."""

from collections.abc import Iterator

from stageblame.report import figures
from stageblame.report.model import Usage
from stageblame.report.text import Text, joined, listed, say


def details(usage: Usage) -> Iterator[Text]:
    spent = [
        calls(usage),
        say("{} from the cache", figures.counted(usage.cache_hits, "answer")),
        say("{} tokens in and {} out", *map(figures.number, (usage.input_tokens, usage.output_tokens))),
    ]
    yield say("{}.", joined("; ", spent).capitalised())
    if tokens := usage.self_grading_tokens:
        each = [say("{} in {}", figures.number(count), stage) for stage, count in tokens.items()]
        yield say("{}, cached answers included: {}.", self_grading(usage).capitalised(), listed(each))


def self_grading(usage: Usage) -> Text:
    tokens = sum(usage.self_grading_tokens.values())
    return say("self-grading adds an estimated {}", figures.counted(tokens, "token")) if tokens else Text()


def calls(usage: Usage) -> Text:
    """The requests that a code stage makes are its own affair, so only its calls can be counted."""
    code = say("{} of code stages", figures.counted(usage.code_calls, "call")) if usage.code_calls else Text()
    if not usage.model_calls:
        return code if usage.code_calls else say("no model calls")
    price = figures.dollars(usage.cost) if usage.cost is not None else Text()
    return joined(", ", [figures.counted(usage.model_calls, "model call"), price, code])
