"""Writing expansions into a text."""

from msgspec.structs import replace

from expander.records.note import LEAVE, ExpandedNote, Expansion, Note
from expander.records.sentences import ends_sentence, starts_sentence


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
    if len(span.abbreviation) > 1 and span.abbreviation[-1] == "." and ends_sentence(text, span.end):
        span = replace(span, end=span.end - 1, abbreviation=span.abbreviation[:-1])
    return span
