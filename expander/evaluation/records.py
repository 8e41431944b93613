"""Labels and predictions as they come out of a file."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from expander.errors import InputError
from expander.records.note import MAX_NOTE_CHARACTERS, Expansion, Note, Uncertain


class Origin(Enum):
    """Who wrote a file's spans."""

    LABELS = auto()
    REVIEW = auto()
    """Labels made by correcting a sample of a system's output."""
    SYSTEM = auto()


class Record(Struct, frozen=True):
    """One note of a file. It has spans, or only the text that a system wrote."""

    place: str
    """The file and line, for messages."""
    id: str | None = None
    text: str | None = None
    spans: tuple[Expansion, ...] | None = None
    uncertain: tuple[Uncertain, ...] = ()
    expanded_text: str | None = None
    source: str = ""
    origin: Origin = Origin.LABELS
    labelled_only: bool = False
    """The note may hold shorthand that has no label."""
    signature: str = ""


class GoldNote(Struct, frozen=True):
    """A note whose expansions are its labels."""

    id: str
    note: Note
    source: str = ""
    labelled_only: bool = False
    place: str = ""


class Gold(Struct, frozen=True):
    """A test set."""

    name: str
    notes: tuple[GoldNote, ...]
    has_ids: bool = True
    """Without ids of their own, notes are numbered from 1."""
    from_review: bool = False


class Run(Struct, frozen=True):
    """One prediction for each gold note, in the same order."""

    signature: str
    notes: Sequence[Note]
    is_labelling: bool = False
    """A second labelling of the notes, not a system's output."""


def checked_note(place: str, text: str, spans: Iterable[Expansion], uncertain: tuple[Uncertain, ...] = ()) -> Note:
    """The note with its spans in order, once they are known to fit its text."""
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"{place}: a note may have {MAX_NOTE_CHARACTERS:,} characters")
    named = (each if each.abbreviation else replace(each, abbreviation=text[each.start : each.end]) for each in spans)
    ordered = tuple(sorted(named, key=attrgetter("start")))
    sites: tuple[Expansion | Uncertain, ...] = (*ordered, *uncertain)
    for site in sites:
        if not 0 <= site.start < site.end <= len(text) or text[site.start : site.end] != site.abbreviation:
            raise InputError(
                f"{place}: the text at {site.start}-{site.end} is not that span's abbreviation "
                "(offsets count code points from 0, end exclusive)"
            )
    end = 0
    for span in ordered:
        if span.start < end:
            raise InputError(f"{place}: the span at {span.start}-{span.end} overlaps the one before it")
        if span.confidence is not None and not 0 <= span.confidence <= 1:
            raise InputError(f"{place}: the confidence at {span.start}-{span.end} is not between 0 and 1")
        end = span.end
    return Note(text, ordered, uncertain)
