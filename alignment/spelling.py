"""Judging a pair that no dictionary lists by its spelling, which the token-level searches cannot see."""

import re

from alignment.forms import LABEL, LISTED_ONLY, SHORTHAND, shape_of
from alignment.lexicon import ENDINGS, PLAIN_WORDS, READINGS

Piece = tuple[int, str, str]
"""An offset into the short form, the part of it that starts there, and that part's expansion."""

_CONNECTIVE = re.compile(r"[&@+](?=\w)|(?<=\w)&|^w/(?=.)|^[pcs]/(?=\w{3})|^p/(?=\d)", re.IGNORECASE | re.ASCII)
_TIMES = re.compile(r"(.{3,}?) ?(for|times|(?<= )x)", re.IGNORECASE)
_VOWEL = re.compile(r"[^b-df-hj-np-tv-xz]", re.IGNORECASE)
_LINKS = frozenset({"a", "an", "and", "as", "at", "by", "for", "in", "of", "on", "the", "to", "with"})
_NUMBER = re.compile(r"\d+")
_MIN_WORD_BEFORE, _MIN_WORD_AFTER = 4, 7


def separate(short: str, long: str) -> list[Piece]:
    """The real pairs within one that the search found.

    >>> separate("w/ice", "withice"), separate("dailyx", "daily for"), separate("arm", "arms")
    ([(0, 'w/', 'with')], [(5, 'x', 'for')], [])
    """
    if not short or not long or _is_rewording(short.lower(), long.lower()):
        return []
    parts = len(short) > 1 and (
        _around_number(short, long) or _around_connective(short, long) or _around_word(short, long)
    )
    if not parts:
        return [] if _loses_meaning(short.lower(), long.lower()) else [(0, short, long)]
    pieces, position = [], 0
    for part, expansion in parts:
        for offset, piece, written in separate(part, expansion):
            if _could_expand(piece, written):
                pieces.append((position + offset, piece, written))
        position += len(part)
    return pieces


def _could_expand(short: str, long: str) -> bool:
    """The search judged the whole of "w/fever"; this judges a part."""
    shape, letters = shape_of(short), iter(long.lower())
    fits = short[0].lower() == long[0].lower() and all(
        letter in letters for letter in short.lower() if letter.isalpha()
    )
    return len(long) >= len(short) and shape != LISTED_ONLY and (shape in (SHORTHAND, LABEL) or fits)


def _is_rewording(short: str, long: str) -> bool:
    """Whether this is one word for another ("no", "none"), or one short form for another ("mg", "mcg")."""
    if long == short:
        return True
    if long in _LINKS and long[0] != short[0] and long not in READINGS.get(short[0], "").split():
        return True
    if long in PLAIN_WORDS:
        return short in PLAIN_WORDS
    if long.startswith(short) and long[len(short) :] in ENDINGS:
        return short in PLAIN_WORDS or len(short) > 4 or len(long) == len(short) + 1
    slip = len(long) < len(short) + 2 and len(long) <= (4 if long[0] == short[0] else 3)
    return slip or not _VOWEL.search(long)


def _loses_meaning(short: str, long: str) -> bool:
    """Whether splicing would change a number ("q6h", "every 8 hours") or drop a sign ("+LOC")."""
    if short.isalpha():
        return False
    numbers, written = _NUMBER.findall(short), _NUMBER.findall(long)
    if numbers and not all(number.endswith(tuple(numbers)) for number in written):
        return True
    if numbers and short[0] == "q" and not written:
        return set(READINGS.get(numbers[0], "").split()).isdisjoint(long.split())
    sign = _CONNECTIVE.match(short)
    return sign is not None and not long.startswith((short[0], *READINGS[short[0]].split()))


def _around_number(short: str, long: str) -> list[tuple[str, str]]:
    """Part a count that was kept from the short form beside it: "4mos", "bidx5"."""
    if (count := re.match(r"\d+(?=[^\W\d])", short)) and re.match(rf"{count[0]}(?![\d-])", long):
        return [(count[0], count[0]), (short[count.end() :], long[count.end() :].lstrip())]
    repeated = re.fullmatch(r"(.*[xX])(\d+)(.*)", short)
    written = repeated and re.fullmatch(rf"(.*?\D) ?{repeated[2]}(?!\d) ?(.*)", long)
    if repeated and written:
        return [(repeated[1], written[1].rstrip()), (repeated[2], repeated[2]), (repeated[3], written[2])]
    return []


def _around_connective(short: str, long: str) -> list[tuple[str, str]]:
    """Part "p/vax" into "after" and "vaccination". With spaces around it, the & of "D&C" stays inside."""
    connective = _CONNECTIVE.search(short)
    if connective is None:
        return []
    readings = READINGS[connective[0][0].lower()].split()
    before, after = short[: connective.start()], short[connective.end() :]
    space = " ?" if not before or not after or max(len(before), len(after)) > 2 else ""
    left = rf"(.{{{len(before) - 1},}}?\w){space}" if before else "()"
    gap = " " if "/" in connective[0] and len(after) < 3 and after.isalpha() else space  # not "with|drawal"
    right = rf"{gap}(\w.{{{len(after) - 1},}})" if after else "()"
    parts = re.fullmatch(f"{left}({'|'.join(readings)}){right}", long, re.IGNORECASE)
    if parts is None or long.lower() in readings:
        return []
    return list(zip((before, connective[0], after), parts.groups(), strict=True))


def _around_word(short: str, long: str) -> list[tuple[str, str]]:
    """Part a short form from the word, or the x of "bidx5", that it was typed against."""
    if len(short) > 2 and short[-1] in "xX" and (parts := _TIMES.fullmatch(long)):
        return [(short[:-1], parts[1]), (short[-1], parts[2])]
    first, _, rest = long.partition(" ")
    head, tail = short[: len(first)], short[len(first) :]
    if rest and len(first) >= _MIN_WORD_BEFORE and head.lower() == first.lower() and tail[:1].isalpha():
        return [(head, first), (tail, rest.lstrip())]
    rest, _, last = long.rpartition(" ")
    head, tail = short[: -len(last)], short[-len(last) :]
    if rest and len(last) >= _MIN_WORD_AFTER and tail.lower() == last.lower() and head[-1:].isalpha():
        return [(head, rest.rstrip()), (tail, last)]
    return []
