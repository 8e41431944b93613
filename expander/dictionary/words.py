"""Telling ordinary words from shorthand."""

import re
from functools import cache
from pathlib import Path

LONGEST_ACRONYM = 6
_LETTERS = re.compile(r"[A-Za-z]+")
_NEIGHBOURS = 3
_REACH = 60

GRAMMAR_WORDS = frozenset("a an as at be did do from had has he i if in is it me no on or so who".split())  # noqa: SIM905
"""These are shorthand only in capitals. Not asking the model about the rest saves a tenth of its work."""


@cache
def _short_words() -> frozenset[str]:
    """Words of up to six letters that the training corpus writes in lower case more than once."""
    return frozenset(Path(__file__).with_name("short_words.txt").read_text(encoding="ascii").split())


def is_word(letters: str) -> bool:
    return len(letters) > LONGEST_ACRONYM or is_short_word(letters)


def is_short_word(letters: str) -> bool:
    return letters.lower() in _short_words()


def looks_like_shorthand(letters: str) -> bool:
    """Whether letters have the shape of an acronym, or of a word without its vowels.

    >>> [looks_like_shorthand(letters) for letters in ("QXT", "wrsng", "LUNGS", "Laos", "XXX")]
    [True, True, False, False, False]
    """
    lower = letters.lower()
    if len(set(lower)) < 2 or is_word(letters) or re.fullmatch(r"ok|x*(?:i[vx]|v?i*)", lower):
        return False
    return re.fullmatch(r"[A-Z]{2,}s?|[^AEIOUYaeiouy]+", letters) is not None


def in_capitals_passage(text: str, start: int, end: int, *, also_a_word: bool) -> bool:
    """Whether a form is in capitals only because its surroundings are, as in "HIT BY A CAR"."""
    if not text[start:end].isupper():
        return False
    before = _LETTERS.findall(text, max(0, start - _REACH), start)[-_NEIGHBOURS:]
    after = _LETTERS.findall(text, end, end + _REACH)[:_NEIGHBOURS]
    around = before + after
    has_words = any(map(_is_capital_word, around)) or sum(word.lower() in GRAMMAR_WORDS for word in around) > 1
    if has_words and 3 * sum(map(str.isupper, around)) >= 2 * len(around):
        return True
    return also_a_word and any(map(_is_capital_word, before[-1:] + after[:1]))


def _is_capital_word(letters: str) -> bool:
    return len(letters) >= 4 and letters.isupper() and is_word(letters)
