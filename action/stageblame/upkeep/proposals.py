"""Turn a recorded output into a proposed label, and a person's answer into a confirmed one."""

import json
from collections.abc import Sequence

from stageblame.config.schema import Metric
from stageblame.datasets.case import PROPOSED, Case
from stageblame.reading import BadValue, invalid_json, nearest, parse_json
from stageblame.scoring.compare import is_bound
from stageblame.scoring.fields import MISSING, pick
from stageblame.upkeep.shapes import may_be_category
from stageblame.values import Json, as_text, type_name


def propose(output: Json, metric: Metric | None, labels: Sequence[Json]) -> Json:
    """The part that the metric scores, or that the set's labels name. The rest would fail good answers."""
    if metric and metric.field:
        if (value := pick(metric.field, output)) is MISSING:
            return None
        return {metric.field: value} if isinstance(value, dict) or metric.field in output else value
    objects = [label for label in labels if isinstance(label, dict)]
    named = {key for label in objects for key, value in label.items() if not is_bound(key, value)}
    if isinstance(output, dict) and named and named <= output.keys():
        return {key: value for key, value in output.items() if key in named}
    return output


def confirmed(row: dict[str, Json], label: Json) -> dict[str, Json]:
    return {key: value for key, value in row.items() if key != PROPOSED} | {"expect": label}


def editable(proposed: Json) -> str:
    """The least that a person must type: of `{"category": "billing"}`, only `billing`."""
    if isinstance(proposed, str):
        return proposed
    if _is_one_word(proposed):
        return editable(*proposed.values())
    return "" if proposed is None else json.dumps(proposed, ensure_ascii=False)


def categories(cases: Sequence[Case]) -> list[str]:
    """The words that the set's labels choose among, if they are of that kind."""
    labels = (case.label_or_proposal for case in cases)
    words = [editable(label) for label in labels if _is_one_word(label)]
    return sorted(set(words)) if all(map(may_be_category, words)) else []


def read_label(text: str, proposed: Json, known: Sequence[str]) -> Json:
    """What a person typed in place of `editable(proposed)`. A whole object may be given as JSON too."""
    is_json = text.startswith(("{", "["))
    if isinstance(proposed, str) or (proposed is None and not is_json):
        return text
    if _is_one_word(proposed) and not is_json:
        word = dict.fromkeys(proposed, None if text == "null" else text)
        if text not in known and (meant := nearest(text, known, cutoff=0.85)):
            fix = f"Change it to `{meant}`, or if it is new, write {as_text(word)}"
            raise BadValue(f"no other case has the label `{text}`", fix)
        return word
    try:
        label = parse_json(text.lower() if text.lower() in ("true", "false") else text)
    except json.JSONDecodeError as error:
        raise invalid_json(error, f"Write it as JSON, like {editable(proposed)[:60] or '{...}'}") from None
    if isinstance(proposed, dict) and len(proposed) == 1 and not isinstance(label, dict):
        return dict.fromkeys(proposed, label)
    if label == {} or (proposed is not None and type_name(label) != type_name(proposed)):
        raise BadValue("the label is not shaped like the output", f"Write it like {editable(proposed)[:60]}")
    return label


def _is_one_word(label: Json) -> bool:
    return isinstance(label, dict) and [type(value) for value in label.values()] == [str]
