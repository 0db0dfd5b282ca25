"""What a reader must know about the measurement itself."""

from stageblame.report import figures
from stageblame.report.model import Note
from stageblame.report.text import Text, listed, quote, say

_BROKEN = {"base_cannot_run", "not_measured", "ignores_input", "unscored", "undecided"}
_FIXED_WORDS = {
    "frozen_only": "The integration set was skipped, so harm to later stages would be missed.",
    "untracked_config": "The config is not in git, so it did not come from the base: both sides use it.",
    "first_config": "This change adds the config, so head is scored alone. Later changes are gated.",
    "drift": "The provider's answers had moved since they were cached, so they were drawn again.",
}


def warnings(notes: list[Note]) -> list[Text]:
    """The notes that say that something was not measured."""
    return [_sentence(note) for note in notes if note.kind in _BROKEN]


def remarks(notes: list[Note]) -> list[Text]:
    return [_sentence(note) for note in notes if note.kind not in _BROKEN]


def set_name(stage: str | None) -> Text:
    return say("the integration set") if stage is None else say("the frozen set of {}", stage)


def _sentence(note: Note) -> Text:
    where = set_name(note.stage)
    cases = figures.counted(note.count or 0, "case")
    names = listed(note.items, 12)
    causes = say(": {}", listed([quote(item) for item in note.items], 4)) if note.items else Text()
    match note.kind:
        case "yardstick":
            template = "This change edits the yardstick: {}. Until it is merged, the base's version decides."
            return say(template, names)
        case "base_cannot_run":
            return say(
                "So that a repair can merge, head is scored alone where the base cannot run{}.", causes
            )
        case "not_measured":
            return say("No set that was run covers {}, so that change was not measured.", names)
        case "only_conformance":
            return say(
                "Only the conformance of {} was measured: no label or invariant covers its content.", names
            )
        case "ignores_input":
            template = "The prompt of {} has no variable, so the model never sees a case. Add {}, or set {}."
            return say(template, names, "{{ input }}", 'format = "text"')
        case "strict_set" if note.items:
            template = (
                "In {}, {} is scored on only {}, too few for a test, so any that reliably breaks blocks."
            )
            return say(template, where, names, cases)
        case "strict_set":
            template = "With only {}, {} is too small for a test, so any case that reliably breaks blocks."
            return say(template, cases, where)
        case "unscored":
            return say("The scores leave out {} of {} that could not be measured{}.", cases, where, causes)
        case "unreviewed":
            template = "Correctness leaves out {} of {} whose labels await {}."
            return say(template, cases, where, "stageblame fixtures review")
        case "already_failing":
            return say("Already failing at base in {}, so not blocking: {}.", where, names)
        case "withdrawn":
            return say("A drop in {} did not repeat on fresh draws, which are the ones shown.", where)
        case "undecided":
            return say("The cap on calls or an outage left work undone{}.", causes)
        case "not_separated":
            return say("The edits could not be measured one by one{}.", causes)
    return say(_FIXED_WORDS[note.kind])
