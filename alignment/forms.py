"""Which runs of original tokens could be short forms, judged by their spelling and the dictionary."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from alignment.compiled import Flags, Integers, compiled
from alignment.lexicon import PLAIN_WORDS
from alignment.tokens import INITIAL_BITS, Tokens, tokenize

Senses = Mapping[str, Sequence[str]]

LISTED_ONLY, WORD, SHORTHAND, LABEL = range(4)
"""What a form may pair with: only what the dictionary lists; also what its letters fit;
any longer phrase; any longer phrase, even one that repeats it ("k", "vitamin k")."""

_CAPITALISED_WORD = 4

MAX_FORM_TOKENS = 9
MAX_FORM_CHARACTERS = 40
_MAX_UNLISTED_CHARACTERS = 16
_NEARBY = 12
_PIECE = r"(?:[^\W\d_]+|\d{1,2})"
_WELL_FORMED = re.compile(
    rf"[@&+]?{_PIECE}(?:[-/.&+:'’]?{_PIECE})*[.&]?|[-+]ve|[wpcsa]/|\+/-|\?+|\++|[^\w\s]", re.IGNORECASE
)
# A quantity is never part of an unlisted form: were the model to lose it, the note would too.
_QUANTITY = re.compile(r"\d+|\d\d+[^/].*|\d[.:-].*|.*\d[.:-]\d.*|.*\d\.|x\d.*", re.IGNORECASE)
_LABEL = re.compile(r"[b-hj-z]|[a-z]\d+[a-z]?", re.IGNORECASE)
# "recvd", "xfer", "w/food"
_UNLIKE_A_WORD = re.compile(r"(?:[^aeiouylnrwd]d|[^aeiouyn]x|[jqv])$|^x[^aeiouy-]|^(?:[wpcs]/|[@&+])\w", re.IGNORECASE)
_VOWEL = re.compile("[aeiouy]", re.IGNORECASE)


class Forms(NamedTuple):
    """Candidate short forms, ordered by first token."""

    firsts: Integers
    lasts: Integers
    """Exclusive."""
    spellings: Integers
    """The same number for forms that are written alike."""
    shapes: Integers
    listed: Integers
    """Sorted: twice the fingerprint of each start of a listed expansion, plus 1 if it is the whole."""


def find_forms(text: str, tokens: Tokens, changed: Flags, dictionary: Senses | None) -> Forms:
    """Every run of touching tokens of which one is `changed`."""
    firsts, lasts = _touching_runs(tokens.starts, tokens.ends, changed)
    numbers: dict[str, int] = {}
    spans = zip(tokens.starts[firsts].tolist(), tokens.ends[lasts - 1].tolist(), strict=True)
    spellings = np.array([numbers.setdefault(text[start:end], len(numbers)) for start, end in spans], np.int64)
    senses = [None if dictionary is None else _look_up(written, dictionary) for written in numbers]
    shapes = np.array(list(map(shape_of, numbers, senses)), np.int64)

    owners = [number for number, expansions in enumerate(senses) for _ in expansions or ()]
    listed = np.empty(0, np.int64)
    if owners:
        phrases = tokenize([expansion for expansions in senses for expansion in expansions or ()])
        listed = np.sort(_fingerprints(np.array(owners), phrases.keys, phrases.bounds))
    usable = np.array([bool(expansions) for expansions in senses], np.bool_) | (shapes != LISTED_ONLY)
    kept = usable[spellings]
    firsts, lasts, spellings = firsts[kept], lasts[kept], spellings[kept]
    shapes = shapes[spellings]
    for form in np.flatnonzero(shapes == _CAPITALISED_WORD):
        start = tokens.starts[firsts[form]]
        shapes[form] = SHORTHAND if _stands_out(text, start, tokens.ends[lasts[form] - 1]) else WORD
    return Forms(firsts, lasts, spellings, shapes, listed)


def _stands_out(text: str, start: int, end: int) -> bool:
    """Whether capitals have lower case beside them on their line: "head US" but not "TOLD US"."""
    before = text[max(0, start - _NEARBY) : start].rpartition("\n")[2]
    return not (before + text[start : end + _NEARBY].partition("\n")[0]).isupper()


def _look_up(written: str, dictionary: Senses) -> Sequence[str]:
    key = written.lower()
    bare = key[0] if key in ("w/", "p/", "c/", "s/", "a/") else key[0] + key[1:].replace(".", "")  # "p/" and "b.i.d."
    return dictionary.get(key) or (bare != key and dictionary.get(bare)) or ()


def shape_of(written: str, senses: Sequence[str] | None = None) -> int:
    """`senses` is None where there is no dictionary, and empty where the dictionary lacks the form."""
    if len(written) > _MAX_UNLISTED_CHARACTERS or _QUANTITY.fullmatch(written):
        return LISTED_ONLY
    if not _WELL_FORMED.fullmatch(written):
        return LISTED_ONLY
    if not written.strip("&@#+?℅"):
        return SHORTHAND
    if not written.isascii() or not any(map(str.isalnum, written)):
        return WORD  # a model that cannot read "µg" sees "g", and writes "grams"
    if _LABEL.fullmatch(written):
        return LABEL
    pieces = re.findall("[a-z]+", written.lower())
    if len(pieces) == 1 and written.rstrip(".").lower() in PLAIN_WORDS:
        return _CAPITALISED_WORD if written.isupper() and 1 < len(pieces[0]) < 4 else WORD
    if senses or not _VOWEL.search(written) or _UNLIKE_A_WORD.search(written):
        return SHORTHAND
    longest = max(map(len, pieces))
    if not written[1:].islower() and longest <= 6 and (longest <= 4 or _unpronounceable(written)):
        return SHORTHAND
    if not written.rstrip(".").isalpha():
        return SHORTHAND if longest <= 3 else WORD
    return SHORTHAND if longest <= (4 if senses is None else 2) else WORD


def _unpronounceable(written: str) -> bool:
    return re.search(r"[a-z][A-Z]|^[^AEIOUYS][^AEIOUYHLRW]", written) is not None


@compiled
def extend_fingerprint(fingerprint: int, key: int) -> int:
    """A pair's fingerprint starts as its spelling's number, and takes in each token of the expansion."""
    return (fingerprint * 1_000_003 + (key >> INITIAL_BITS) + 1) & ((1 << 42) - 1)


@compiled
def _fingerprints(spellings: Integers, keys: Integers, bounds: Integers) -> Integers:
    fingerprints = np.empty_like(keys)
    for phrase, fingerprint in enumerate(spellings):
        for token in range(bounds[phrase], bounds[phrase + 1]):
            fingerprint = extend_fingerprint(fingerprint, keys[token])
            fingerprints[token] = 2 * fingerprint + (token + 1 == bounds[phrase + 1])
    return fingerprints


@compiled
def _touching_runs(starts: Integers, ends: Integers, changed: Flags) -> tuple[Integers, Integers]:
    firsts, lasts = [], []
    for first in range(len(starts)):
        any_changed = False
        for last in range(first, min(len(starts), first + MAX_FORM_TOKENS)):
            if (last > first and starts[last] != ends[last - 1]) or ends[last] - starts[first] > MAX_FORM_CHARACTERS:
                break
            any_changed = any_changed or changed[last]
            if any_changed:
                firsts.append(first)
                lasts.append(last + 1)
    return np.array(firsts, np.int64), np.array(lasts, np.int64)
