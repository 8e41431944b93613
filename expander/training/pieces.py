"""A note as a list of words, gaps and spans, so that edits need no offset arithmetic."""

import re
from collections.abc import Iterable

from msgspec import Struct

from expander.records.note import Expansion, Note

_WORD_OR_GAP = re.compile(r"\s+|\S+")


class Piece(Struct, frozen=True, gc=False):
    text: str
    expansion: str | None = None
    """None outside spans."""
    optional: bool = False
    invented: bool = False
    """The dictionary is to be thought of as holding this sense."""


SPACE = Piece(" ")


def split(note: Note) -> list[Piece]:
    """Cut a note at its spans and its white space."""
    pieces: list[Piece] = []
    position = 0
    for span in note.expansions:
        pieces += map(Piece, _WORD_OR_GAP.findall(note.text, position, span.start))
        pieces.append(Piece(note.text[span.start : span.end], span.expansion, span.optional))
        position = span.end
    pieces += map(Piece, _WORD_OR_GAP.findall(note.text, position))
    return pieces


def join(pieces: Iterable[Piece]) -> tuple[Note, list[Expansion]]:
    """The note, and those of its spans that are invented."""
    texts, spans, invented = [], [], []
    position = 0
    for piece in pieces:
        text = piece.text
        if piece.expansion is not None:
            spans.append(Expansion(position, position + len(text), text, piece.expansion, optional=piece.optional))
            if piece.invented:
                invented.append(spans[-1])
        texts.append(text)
        position += len(text)
    return Note("".join(texts), tuple(spans)), invented


def stands_free(pieces: list[Piece], index: int) -> bool:
    """Whether a piece has white space, or the note's end, on both sides."""
    return (index == 0 or pieces[index - 1].text.isspace()) and ends_word(pieces, index)


def ends_word(pieces: list[Piece], index: int) -> bool:
    return index + 1 == len(pieces) or pieces[index + 1].text.isspace()


def is_plain_word(pieces: list[Piece], index: int) -> bool:
    return pieces[index].expansion is None and pieces[index].text.isalpha() and stands_free(pieces, index)
