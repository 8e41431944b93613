"""The labels of the paper's released test sets: "pt patient, er emergency room", without offsets."""

import re
from collections import defaultdict

from expander.errors import InputError
from expander.evaluation.occurrences import free_occurrences, take
from expander.records.note import Expansion

MAX_PAIRS = 2000
MAX_TEXT_CHARACTERS = 100_000
"""Each distinct abbreviation costs a search of the note."""
_MAX_ABBREVIATION_WORDS = 4
_MAX_BARE_LETTERS = 3
"""Alone between commas, so short a word is an abbreviation that lacks its expansion."""


def locate_labels(place: str, text: str, label: str) -> tuple[Expansion, ...]:
    """Place each pair. A repeated abbreviation is listed once, or once for each time that it occurs.

    >>> [(s.start, s.expansion) for s in locate_labels("", "pt to pt", "pt patient, pt physical therapy")]
    [(0, 'patient'), (6, 'physical therapy')]
    """
    listed = defaultdict(list)
    for position, abbreviation, expansion in _pairs(place, text, label):
        listed[abbreviation.lower()].append((position, expansion))
    taken = bytearray(len(text))
    spans = []
    for abbreviation in sorted(listed, key=len, reverse=True):  # "c/o" before "c"
        positions, expansions = zip(*listed[abbreviation], strict=True)
        starts = free_occurrences(text, abbreviation, taken, at_least=len(expansions))
        if len(expansions) == 1 and starts:
            expansions *= len(starts)
        if len(expansions) != len(starts):
            raise InputError(
                f"{place}: the abbreviation of pair {positions[0]} is listed {len(expansions)} time(s) "
                f"and occurs {len(starts)} time(s) in the text; list it once, or once for each occurrence"
            )
        for start, expansion in zip(starts, expansions, strict=True):
            end = start + len(abbreviation)
            take(taken, start, end)
            spans.append(Expansion(start, end, text[start:end], expansion))
    return tuple(spans)


def _pairs(place: str, text: str, label: str) -> list[tuple[int, str, str]]:
    pieces = [piece.split() for piece in re.split(r",(?!\d)", label) if piece.strip()]
    if len(pieces) > MAX_PAIRS or len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"{place}: labels without offsets are limited to {MAX_PAIRS:,} in a note of "
            f"{MAX_TEXT_CHARACTERS:,} characters; use JSON Lines"
        )
    pairs: list[tuple[int, str, str]] = []
    for words in pieces:
        length = _abbreviation_length(text, words)
        # An expansion may hold commas of its own: "mmr measles, mumps, and rubella".
        is_word = words[0].isalpha() and len(words[0]) > _MAX_BARE_LETTERS
        continues = words[0] == "and" or (is_word and not length and words[1:2] in ([], ["and"]))
        if pairs and continues:
            position, abbreviation, expansion = pairs.pop()
            pairs.append((position, abbreviation, f"{expansion}, {' '.join(words)}"))
        elif length:
            pairs.append((len(pairs) + 1, " ".join(words[:length]), " ".join(words[length:])))
        else:
            raise InputError(f"{place}: pair {len(pairs) + 1} is not an abbreviation from the text and its expansion")
    return pairs


def _abbreviation_length(text: str, words: list[str]) -> int:
    """How many of a pair's words are its abbreviation; 0 if the text has none of them.

    More than one only where the rest has their initials, as in "a fib atrial fibrillation".
    """
    for length in range(min(len(words) - 1, _MAX_ABBREVIATION_WORDS), 0, -1):
        short, long = ({word[0].lower() for word in part} for part in (words[:length], words[length:]))
        if (length == 1 or short <= long) and free_occurrences(text, " ".join(words[:length]), bytearray()):
            return length
    return 0
