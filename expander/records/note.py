"""A text with spans: training pairs, gold labels and predictions are all this one record."""

from msgspec import Struct

MAX_NOTE_CHARACTERS = 10_000_000
LEAVE = ""
"""The expansion that says "these letters are not shorthand here"."""


class Expansion(Struct, frozen=True, omit_defaults=True):
    """An abbreviation at `start:end`, in code points, and what it stands for."""

    start: int
    end: int
    abbreviation: str
    expansion: str
    confidence: float | None = None
    expanded_start: int | None = None
    expanded_end: int | None = None
    other_wordings: tuple[str, ...] = ()
    """In a label: wordings that are as right as `expansion`."""
    optional: bool = False
    """In a label: the truth is unknown or a matter of taste, so it earns no score and no loss."""


class Candidate(Struct, frozen=True):
    expansion: str
    confidence: float


class Uncertain(Struct, frozen=True):
    """A site that stays as written, with its readings, likeliest first."""

    start: int
    end: int
    abbreviation: str
    candidates: tuple[Candidate, ...]


class Note(Struct, frozen=True):
    """A text and its spans, which are in order and do not overlap."""

    text: str
    expansions: tuple[Expansion, ...] = ()
    uncertain: tuple[Uncertain, ...] = ()


class ExpandedNote(Note, frozen=True, kw_only=True):
    """A note whose expansions have been written out, and know their place in `expanded_text`."""

    expanded_text: str

    def __str__(self) -> str:
        return self.expanded_text

    def _repr_html_(self) -> str:
        """How a notebook shows the result."""
        from expander.display.page import render_inline

        return render_inline(self)
