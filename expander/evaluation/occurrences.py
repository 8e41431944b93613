"""Finding an abbreviation in a note, for labels that come without offsets."""

import re
from functools import lru_cache

_LETTER = r"[^\W\d_]"


def free_occurrences(text: str, abbreviation: str, taken: bytearray, at_least: int = 1) -> list[int]:
    """Where it stands as a word in any case, outside the characters that `taken` marks.

    A number before it is no obstacle ("5mg"). One after it is ("b12"), unless too few stand apart ("x3").

    >>> free_occurrences("Pt kept pt's k2, k 5k", "k", bytearray(21))
    [17, 20]
    """
    found = [match for match in _pattern(abbreviation).finditer(text) if not any(taken[slice(*match.span())])]
    apart = [match for match in found if not text[match.end() : match.end() + 1].isdigit()]
    return [match.start() for match in (apart if len(apart) >= at_least else found)]


def take(taken: bytearray, start: int, end: int) -> None:
    taken[start:end] = b"\1" * (end - start)


@lru_cache(maxsize=8192)
def _pattern(abbreviation: str) -> re.Pattern[str]:
    before = rf"(?<!{_LETTER})(?<!{_LETTER}['’])" if abbreviation[0].isalnum() else ""
    after = rf"(?!{_LETTER})" if abbreviation[-1].isalnum() else ""
    return re.compile(before + re.escape(abbreviation) + after, re.IGNORECASE)
