"""Deciding, site by site, whether a system did the right thing."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from expander.evaluation.records import GoldNote
from expander.evaluation.wording import contains_wording, same_wording
from expander.records.note import LEAVE, Expansion, Note

# What a sign between two expansions can be read as: "nausea/vomiting" is "nausea and vomiting".
_SIGN_READINGS = {"/": ("and", "or", "per"), "&": ("and",), "+": ("and", "plus")}


class Outcome(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    """A labelled abbreviation was given another meaning."""
    MISSED = "missed"
    SPURIOUS = "spurious"
    """Text that is not shorthand was expanded."""
    LEFT = "left"
    """A label says to leave the letters alone, and they were."""


class Judgement(Struct, frozen=True, gc=False):
    """One label, or one expansion of unlabelled text."""

    start: int
    end: int
    abbreviation: str
    outcome: Outcome
    expected: str = LEAVE
    written: str = LEAVE
    confidence: float | None = None
    strictly_right: bool = False
    labelled: bool = True

    @property
    def is_error(self) -> bool:
        return self.outcome not in (Outcome.RIGHT, Outcome.LEFT)


def judge(gold: GoldNote, predicted: Note) -> list[Judgement]:
    """A judgement for each required label and each expansion that touches no label, in order."""
    labels = gold.note.expansions
    made = [span for span in predicted.expansions if _changes_text(span)]
    touching: list[list[Expansion]] = [[] for _ in labels]
    shared: set[int] = set()
    judgements = []
    first = 0
    for span in made:
        while first < len(labels) and labels[first].end <= span.start:
            first += 1
        last = first
        while last < len(labels) and labels[last].start < span.end:
            touching[last].append(span)
            last += 1
        if last - first > 1:
            shared.update(range(first, last))
        elif last == first and not gold.labelled_only and not span.optional:
            judgements.append(_spurious(span, span.expansion, span.confidence, labelled=False))
    for index, (label, spans) in enumerate(zip(labels, touching, strict=True)):
        if not label.optional:
            # Where only some shorthand is labelled, a wider span may also hold an unlabelled abbreviation.
            wider = gold.labelled_only and any(_reaches_past(span, label) for span in spans)
            judgements.append(_judge_label(gold.note.text, label, spans, wider or index in shared))
    judgements.sort(key=lambda judgement: judgement.start)
    return judgements


def _changes_text(span: Expansion) -> bool:
    return span.expansion != LEAVE and span.expansion.casefold() != span.abbreviation.casefold()


def _reaches_past(span: Expansion, label: Expansion) -> bool:
    return span.start < label.start or span.start + len(span.abbreviation.rstrip(".")) > label.end


def _spurious(site: Expansion, written: str, confidence: float | None, *, labelled: bool) -> Judgement:
    return Judgement(
        site.start, site.end, site.abbreviation, Outcome.SPURIOUS, LEAVE, written, confidence, False, labelled
    )


def _judge_label(text: str, label: Expansion, spans: Sequence[Expansion], shared: bool) -> Judgement:
    """Compare what the label and the spans each make of the stretch of text that they cover together."""
    site = label.start, label.end, label.abbreviation
    if not spans:
        return Judgement(*site, Outcome.LEFT if label.expansion == LEAVE else Outcome.MISSED, label.expansion)
    start, end = min(label.start, spans[0].start), max(label.end, spans[-1].end)
    readings = _readings(text, start, end, spans)
    confidence = min((span.confidence for span in spans if span.confidence is not None), default=None)
    if label.expansion == LEAVE:
        if shared and contains_wording(readings[0], label.abbreviation):
            return Judgement(*site, Outcome.LEFT)
        return _spurious(label, readings[0], confidence, labelled=True)
    before, after = text[start : label.start], text[label.end : end]

    def is_written(wording: str) -> bool:
        if shared:  # one span over several abbreviations, as in "mg/dL": each must find its words there
            return any(contains_wording(reading, wording) for reading in readings)
        wanted = [f"{before} {wording} {after}".strip()]
        if all(contains_wording(wording, margin) for margin in (before, after) if margin.strip(" .")):
            wanted.append(wording)  # the label of "C" in "C-spine" may be "cervical spine"
        return any(same_wording(reading, each) for reading in readings for each in wanted)

    strictly = is_written(label.expansion)
    outcome = Outcome.RIGHT if strictly or any(map(is_written, label.other_wordings)) else Outcome.WRONG
    return Judgement(*site, outcome, label.expansion, readings[0], confidence, strictly)


def _readings(text: str, start: int, end: int, spans: Sequence[Expansion]) -> list[str]:
    """`text[start:end]` with the spans written out, then again with its signs read aloud."""
    if len(spans) == 1 and (spans[0].start, spans[0].end) == (start, end):
        return [spans[0].expansion]
    pieces = []
    for span in spans:
        pieces += [text[start : span.start].strip(), span.expansion]
        start = span.end
    pieces = [piece for piece in (*pieces, text[start:end].strip()) if piece not in ("", ".")]
    return [" ".join(pieces)] + [
        " ".join(word if piece == sign else piece for piece in pieces)
        for sign, words in _SIGN_READINGS.items()
        if sign in pieces
        for word in words
    ]
