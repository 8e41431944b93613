"""Making tidy substituted prose look like the many ways in which people type notes."""

from collections.abc import Iterator
from random import Random

from msgspec.structs import replace

from expander.dictionary.plurals import pluralize
from expander.dictionary.senses import Dictionary
from expander.dictionary.words import GRAMMAR_WORDS
from expander.records.note import LEAVE, Expansion, Note
from expander.training.inventions import Namesakes, invent_short_form
from expander.training.pieces import SPACE, Piece, ends_word, is_plain_word, join, split, stands_free
from expander.training.recipe import Augmentation

_DROPPED = frozenset(("a", "an", "the", "is", "are", "was", "were", "has", "been", "his", "her", "their"))
_BEFORE_PLURALS = frozenset(("the", "of", "with", "for", "no", "and", "prior", "previous", "recent", "both"))
_FEWEST_PIECES = 9
_SHORT_CHARACTERS = 90


class Augmenter:
    def __init__(self, shares: Augmentation, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        # Each edit, the share of examples that get it, and whether a rewrite may: a name or an invented
        # form can be resolved only against a list of senses.
        self._edits = [
            (crop, shares.crop, True),
            (_thin, shares.thin, True),
            (invent_short_form, shares.invent, False),
            (_telegraph, shares.telegraphic, True),
            (self._respell, shares.respell, True),
            (_glue, shares.glue, True),
            (Namesakes(dictionary).add, shares.names, False),
            (_lower, shares.lower_case, True),
            (_shout, shares.capitals, True),
        ]

    def vary(self, note: Note, rng: Random, *, rewrite: bool = False) -> tuple[Note, list[Expansion]]:
        """A fresh variant of a note, and those of its spans that are invented."""
        pieces = split(note)
        for edit, share, suits_rewrites in self._edits:
            if rng.random() < share and (suits_rewrites or not rewrite):
                pieces = edit(pieces, rng)
        return join(pieces)

    def _respell(self, pieces: list[Piece], rng: Random) -> list[Piece]:
        return [
            self._spelling(piece, pieces[index - 2].text if index > 1 else "", rng)
            if piece.expansion and not piece.optional and rng.random() < 0.5
            else piece
            for index, piece in enumerate(pieces)
        ]

    def _spelling(self, piece: Piece, previous_word: str, rng: Random) -> Piece:
        """Another spelling that the dictionary reads back as the same sense."""
        text, expansion = piece.text, piece.expansion or LEAVE
        entry = self._dictionary.lookup(text)
        own = [sense.abbreviation for sense in (entry.senses if entry else ()) if sense.expansion == expansion]
        options = [(spelling, expansion) for spelling in [*own, text.lower(), text.lower(), text.upper()]]
        if text.isalpha():
            options.append((text.capitalize(), expansion))
            if 1 < len(text) == len(expansion.split()) <= 3 or (len(text) <= 3 and text.islower()):
                options.append((".".join(text) + ".", expansion))
            if len(text) > 1 and text.isupper() and previous_word in _BEFORE_PLURALS:
                options.append((text + "s", pluralize(expansion)))
        text, expansion = rng.choice(options)
        entry = self._dictionary.lookup(text)
        if piece.invented or (entry and expansion in entry.expansions):
            return replace(piece, text=text, expansion=expansion)
        return piece


def join_short(pairs: Iterator[Note], share: float, rng: Random) -> Iterator[Note]:
    """Put some short pairs before or after the next one, as a note runs unrelated remarks together."""
    for pair in pairs:
        if share and len(pair.text) < _SHORT_CHARACTERS and rng.random() < share:
            first, second = rng.sample([pair, next(pairs, pair)], 2)
            stop = "" if first.text.endswith((".", "?", "!")) else rng.choice("..;")
            pair = join([*split(first), Piece(stop), SPACE, *split(second)])[0]
        yield pair


def crop(pieces: list[Piece], rng: Random) -> list[Piece]:
    """A run of whole words around one of the spans."""
    if len(pieces) <= _FEWEST_PIECES:
        return pieces
    spans = [index for index, piece in enumerate(pieces) if piece.expansion]
    length = rng.randint(_FEWEST_PIECES, len(pieces))
    start = max(0, rng.choice(spans or [0]) - rng.randrange(length))
    end = start + length
    while start > 0 and not pieces[start - 1].text.isspace():
        start -= 1
    while end < len(pieces) and not pieces[end].text.isspace():
        end += 1
    return pieces[start:end]


def _thin(pieces: list[Piece], rng: Random) -> list[Piece]:
    """Write out some of the short forms that stand free."""
    share = rng.uniform(0.1, 0.8)
    padded = [SPACE, *pieces, SPACE]
    return [
        Piece(piece.expansion)
        if piece.expansion and rng.random() < share and not (before.text[-1:] + after.text[:1]).strip(" .,:;()")
        else piece
        for before, piece, after in zip(padded, pieces, padded[2:], strict=False)
    ]


def _telegraph(pieces: list[Piece], rng: Random) -> list[Piece]:
    """Drop articles and copulas, and sometimes punctuation."""
    share = rng.uniform(0.5, 1)
    unpunctuated = rng.random() < 0.3
    kept = []
    for index, piece in enumerate(pieces):
        if piece.expansion is None and unpunctuated and not piece.text.isspace():
            piece = Piece(piece.text.rstrip(",.")) if ends_word(pieces, index) else piece
        # "A" may be a label, as in "vitamin A".
        is_dropped = (piece.text if piece.text == "A" else piece.text.lower()) in _DROPPED and not piece.expansion
        if not (is_dropped and stands_free(pieces, index) and rng.random() < share):
            kept.append(piece)
    return _single_spaced(kept)


def _glue(pieces: list[Piece], rng: Random) -> list[Piece]:
    """Close the gap in "400 mg" and "x 3"."""
    padded = [SPACE, *pieces, SPACE]
    return [
        piece
        for before, piece, after in zip(padded, pieces, padded[2:], strict=False)
        if piece.text != " " or not _could_be_glued(before, after) or rng.random() < 0.2
    ]


def _could_be_glued(before: Piece, after: Piece) -> bool:
    if before.expansion is None and before.text[-1:].isdigit():
        return bool(after.expansion) and after.text[0].isalpha()
    return bool(before.expansion) and before.text.lower() in ("x", "q", "@") and after.text[:1].isdigit()


def _lower(pieces: list[Piece], _: Random) -> list[Piece]:
    return [replace(piece, text=piece.text.lower()) for piece in pieces]


def _shout(pieces: list[Piece], _: Random) -> list[Piece]:
    """Put all in capitals, where "or" and "it" become sites that must be left alone."""
    return [
        Piece(piece.text.upper(), LEAVE)
        if piece.text in GRAMMAR_WORDS and is_plain_word(pieces, index)
        else replace(piece, text=piece.text.upper())
        for index, piece in enumerate(pieces)
    ]


def _single_spaced(pieces: list[Piece]) -> list[Piece]:
    return [
        piece
        for before, piece in zip([SPACE, *pieces], pieces, strict=False)
        if not (piece.text.isspace() and before.text.isspace())
    ]
