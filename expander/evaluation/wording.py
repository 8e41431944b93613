"""When two wordings count as the same answer."""

import re
import unicodedata
from functools import lru_cache

from expander.dictionary.plurals import pluralize

# Signs carry meaning ("A+" is not "A-"), unless the minus is a hyphen inside or between words.
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[+<>%]|(?<=\w)-$")
_POSSESSIVE = re.compile(r"['’]s\b")


def same_wording(one: str, other: str) -> bool:
    """Case, hyphens, spacing and plural endings make no difference.

    >>> same_wording("Chest X-rays", "chest xray"), same_wording("ranges of motion", "range of motion")
    (True, True)
    >>> same_wording("hypotension", "hypertension")
    False
    """
    return one == other or canonical(one) == canonical(other) or _joined(one) == _joined(other)


def contains_wording(phrase: str, wording: str) -> bool:
    """
    >>> contains_wording("every 6 hours", "hour"), contains_wording("afebrile", "febrile")
    (True, False)
    """
    return f" {canonical(wording)} " in f" {canonical(phrase)} "


@lru_cache(maxsize=65_536)
def canonical(wording: str) -> str:
    """One spelling for all of a wording's cases, hyphens and plurals; not for showing to people."""
    return " ".join(map(_plural, _words(wording)))


@lru_cache(maxsize=65_536)
def _joined(wording: str) -> str:
    """Numbers stay apart: "1-2" is not "12"."""
    return _plural("".join(f" {word} " if word[0].isdigit() else word for word in _words(wording)))


def _words(wording: str) -> list[str]:
    return _WORD.findall(_POSSESSIVE.sub("", unicodedata.normalize("NFKC", wording).casefold()))


def _plural(word: str) -> str:
    """Twice, so that "foot" and "feet" meet at "feets"."""
    return pluralize(pluralize(word))
