"""Judging a pair that no dictionary lists by its spelling, which the token-level searches cannot see."""

import re

from alignment.lexicon import ENDINGS, PLAIN_WORDS, READINGS

Piece = tuple[int, str, str]
"""An offset into the short form, the part of it that starts there, and that part's expansion."""

_CONNECTIVE = re.compile(r"[&@+]|^w/(?=.)|^[pcs]/(?=\w{3}|\d)", re.IGNORECASE)
_TIMES = re.compile(r"(.{3,}?) ?(for|times)", re.IGNORECASE)
_VOWEL = re.compile(r"[^b-df-hj-np-tv-xz]", re.IGNORECASE)
_MIN_WORD_BEFORE, _MIN_WORD_AFTER = 4, 7


def separate(short: str, long: str) -> list[Piece]:
    """The real pairs within one that the search found.

    >>> separate("w/ice", "withice"), separate("dailyx", "daily for"), separate("arm", "arms")
    ([(0, 'w/', 'with')], [(5, 'x', 'for')], [])
    """
    if not short or not long or _is_rewording(short.lower(), long.lower()):
        return []
    parts = len(short) > 2 and (_around_connective(short, long) or _around_word(short, long))
    if not parts:
        return [(0, short, long)]
    pieces, position = [], 0
    for part, expansion in parts:
        pieces += [(position + offset, *pair) for offset, *pair in separate(part, expansion)]
        position += len(part)
    return pieces  # type: ignore[return-value]


def _is_rewording(short: str, long: str) -> bool:
    """Whether this is one word for another ("no", "none"), or one short form for another ("mg", "mcg")."""
    if long in PLAIN_WORDS:
        return short in PLAIN_WORDS
    if long.startswith(short) and len(short) > 2 and long[len(short) :] in ("", *ENDINGS):
        return True
    return (len(long) <= 4 and len(long) < len(short) + 2) or not _VOWEL.search(long)


def _around_connective(short: str, long: str) -> list[tuple[str, str]]:
    """Part "p/vax" into "after" and "vaccination". With spaces around it, the & of "D&C" stays inside."""
    connective = _CONNECTIVE.search(short)
    if connective is None:
        return []
    readings = READINGS[connective[0][0].lower()].split()
    before, after = short[: connective.start()], short[connective.end() :]
    space = " ?" if not before or not after or max(len(before), len(after)) > 2 else ""
    left = rf"(.{{{len(before) - 1},}}?\w){space}" if before else "()"
    right = rf"{space}(\w.{{{len(after) - 1},}})" if after else "()"
    parts = re.fullmatch(f"{left}({'|'.join(readings)}){right}", long, re.IGNORECASE)
    if parts is None or long.lower() in readings:
        return []
    return list(zip((before, connective[0], after), parts.groups(), strict=True))


def _around_word(short: str, long: str) -> list[tuple[str, str]]:
    """Part a short form from the word, or the x of "bidx5", that it was typed against."""
    if short[-1] in "xX" and (parts := _TIMES.fullmatch(long)):
        return [(short[:-1], parts[1]), (short[-1], parts[2])]
    first, _, rest = long.partition(" ")
    if rest and len(first) >= _MIN_WORD_BEFORE and short.lower().startswith(first.lower()):
        if short[len(first) : len(first) + 1].isalpha():
            return [(short[: len(first)], first), (short[len(first) :], rest.lstrip())]
    rest, _, last = long.rpartition(" ")
    if rest and len(last) >= _MIN_WORD_AFTER and short.lower().endswith(last.lower()):
        if short[: -len(last)][-1:].isalpha():
            return [(short[: -len(last)], rest.rstrip()), (short[-len(last) :], last)]
    return []
