"""What a reader must know about the measurement itself."""

import re

from stageblame.report import figures
from stageblame.report.model import Note
from stageblame.report.text import Text, listed, quote, say

_BROKEN = {"base_cannot_run", "not_measured", "ignores_input", "unscored", "undecided"}
_WORDS = {
    "frozen_only": "The integration set was skipped, so harm to later stages would be missed.",
    "untracked_config": "The config is not in git, so it did not come from the base: both sides use it.",
    "first_config": "This change adds the config, so head is scored alone. Later changes are gated.",
    "drift": "The provider's answers had moved since they were cached, so they were drawn again.",
    "yardstick": "This change edits the yardstick: {names}. Until it is merged, the base's version decides.",
    "base_cannot_run": "So that a repair can merge, head is scored alone where the base cannot run{causes}.",
    "not_measured": "No set that was run covers {names}, so that change was not measured.",
    "only_conformance": "No label or invariant covers {names}, so only conformance was measured.",
    "ignores_input": "The prompt of {names} has no variable, so the model never sees a case. Add {variable}.",
    "strict_set": (
        "With only {cases}, {set} is too small for a test, so any case that reliably breaks blocks."
    ),
    "few_labels": "In {set}, {names} is scored on only {cases}, so any of them that reliably breaks blocks.",
    "unscored": "The scores leave out {cases} of {set} that could not be measured{causes}.",
    "unreviewed": "Correctness leaves out {cases} of {set} whose labels await {review}.",
    "already_failing": "Already failing at base in {set}, so not blocking: {names}.",
    "withdrawn": "A drop in {set} did not repeat on fresh draws, which are the ones shown.",
    "undecided": "The cap on calls or an outage left work undone{causes}.",
    "cache_trouble": "Trouble with the cache costs calls, but changes no score{causes}.",
    "not_separated": "Edits to stages that ran inside the orchestrator cannot be told apart{causes}.",
}
_SLOT = re.compile(r"\{(\w+)\}")


def warnings(notes: list[Note]) -> list[Text]:
    """The notes that say that something was not measured."""
    return [_sentence(note) for note in notes if note.kind in _BROKEN]


def remarks(notes: list[Note]) -> list[Text]:
    return [_sentence(note) for note in notes if note.kind not in _BROKEN]


def set_name(stage: str | None) -> Text:
    return say("the integration set") if stage is None else say("the frozen set of {}", stage)


def _sentence(note: Note) -> Text:
    values: dict[str, Text | str] = {
        "set": set_name(note.stage),
        "cases": figures.counted(note.count or 0, "case"),
        "names": listed(note.items, 12),
        "causes": say(": {}", listed([quote(item) for item in note.items], 4)) if note.items else Text(),
        "variable": "{{ input }}",
        "review": "stageblame fixtures review",
    }
    words = _WORDS[note.kind]
    return say(_SLOT.sub("{}", words), *(values[slot] for slot in _SLOT.findall(words)))
