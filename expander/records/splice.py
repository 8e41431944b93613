"""Writing expansions into a text."""

import re

from msgspec.structs import replace

from expander.records.note import LEAVE, ExpandedNote, Expansion, Note
from expander.records.sentences import ends_sentence, starts_sentence

# An expansion, and what follows its dot.
_UNFINISHED = re.compile(
    r"(?:\b(?:history of|approximately|especially|including|versus|every|for example|that is)\| \w"
    r"|\bold\| (?:[AWB]{0,2}[MF]|(?i:male|female|man|woman|caucasian|african|hispanic|asian))\b)"
)


def splice(note: Note) -> ExpandedNote:
    """Write each expansion over its span and leave every other character alone.

    >>> splice(Note("400mg PO", (Expansion(3, 5, "mg", "milligrams"),))).expanded_text
    '400 milligrams PO'
    """
    pieces: list[str] = []
    placed = []
    position = length = 0

    def write(piece: str) -> int:
        nonlocal length
        if piece:
            if pieces and _would_touch(pieces[-1][-1], piece[0]):
                pieces.append(" ")
                length += 1
            pieces.append(piece)
            length += len(piece)
        return length - len(piece)

    for span in note.expansions:
        if span.expansion != LEAVE:
            span = _fit_to_sentence(note.text, span)
            write(note.text[position : span.start])
            start = write(span.expansion)
            placed.append(replace(span, expanded_start=start, expanded_end=length))
            position = span.end
    write(note.text[position:])
    return ExpandedNote(note.text, tuple(placed), note.uncertain, expanded_text="".join(pieces))


def _would_touch(left: str, right: str) -> bool:
    return (left.isalnum() or left in "%°)") and right.isalnum()


def _fit_to_sentence(text: str, span: Expansion) -> Expansion:
    """Carry over a sentence's opening capital, and leave its full stop outside the span."""
    if span.abbreviation[0].isupper() and starts_sentence(text, span.start):
        first_word = span.expansion.split(" ", 1)[0]
        if first_word.islower():  # "pH" and "mRNA" keep their spelling
            span = replace(span, expansion=span.expansion[0].upper() + span.expansion[1:])
    if span.abbreviation[1:].endswith("."):
        if ends_sentence(text, span.end) and not _goes_on(text, span.end, span.expansion):
            span = replace(span, end=span.end - 1, abbreviation=span.abbreviation[:-1])
    elif span.abbreviation.isalpha() and text.startswith(".", span.end) and _owns_next_dot(text, span):
        span = replace(span, end=span.end + 1, abbreviation=span.abbreviation + ".")
    return span


def _goes_on(text: str, position: int, expansion: str) -> bool:
    """No sentence ends on "history of", whatever capital follows."""
    return _UNFINISHED.search(f"{expansion.lower()}|{text[position : position + 12]}") is not None


def _owns_next_dot(text: str, span: Expansion) -> bool:
    """True in "Pt. was seen". In "no sob. cp since noon" the dot may be a full stop, and losing it would mislead."""
    after = text[span.end + 1 : span.end + 5]
    opens_sentence = span.expansion.lower() == "patient" and starts_sentence(text, span.start)
    return (
        after.startswith((",", ";", " of "))
        or _goes_on(text, span.end + 1, span.expansion)
        or (opens_sentence and after[:1] == " " and after[1:2].islower())
    )
