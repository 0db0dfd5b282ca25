"""Read a model's reply as JSON, no more leniently than production does."""

import json
import re

from stageblame.reading import MAX_DEPTH, SKIMMER, BadValue, check_portable
from stageblame.running.outcomes import Answer, Failure, Outcome

_OPENING_FENCE = re.compile(r"(`{3,})[ \t]*(?:json\w*)?\s*", re.IGNORECASE)


def parse_strict(reply: str) -> Outcome:
    try:
        output = json.loads(reply)
        check_portable(output, reply)
    except json.JSONDecodeError as error:
        cause = "it is in a code fence" if reply.lstrip().startswith("```") else error.msg.removesuffix(" at")
    except BadValue as error:
        cause = error.problem
    except ValueError:
        cause = "a number has too many digits"
    except RecursionError:
        cause = f"a value is nested more than {MAX_DEPTH} levels deep"
    else:
        return Answer(output)
    return Failure("parse", f"the reply is not JSON: {cause}", reply)


def parse_fenced(reply: str) -> Outcome:
    """The whole reply, or else the first code fence that holds JSON."""
    whole = parse_strict(reply)
    if isinstance(whole, Answer) or "```" not in reply:
        return whole
    for fence in _OPENING_FENCE.finditer(reply):
        try:
            # The JSON says where it ends, because its strings may hold backticks.
            _, end = SKIMMER.raw_decode(reply, fence.end())
        except (json.JSONDecodeError, RecursionError):
            continue
        if reply[end:].lstrip().startswith(fence[1]):
            return parse_strict(reply[fence.end() : end])
    return Failure("parse", "the reply is not JSON, and no code fence in it holds JSON", reply)
