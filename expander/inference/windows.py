"""Cutting a note into overlapping windows that the model can read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expander.inference.batching import ROW_SEARCHES, ROW_TOKENS

CONTEXT = 24
"""Tokens that a site is sure to see on each side, where the note has them."""


class Window(NamedTuple):
    start: int
    end: int
    owned: range
    """Which of the places this window answers for. Others may stand in its margins."""


def cut_windows(places: Sequence[int], length: int) -> Iterator[Window]:
    """Windows over `length` tokens such that each of the ascending `places` is owned by exactly one."""
    first = 0
    while first < len(places):
        start = max(0, places[first] - CONTEXT)
        last = first
        while (
            last + 1 < min(len(places), first + ROW_SEARCHES)
            and places[last + 1] - places[last] <= 2 * CONTEXT
            and min(length, places[last + 1] + CONTEXT) - start < ROW_TOKENS
        ):
            last += 1
        yield Window(start, min(length, places[last] + CONTEXT), range(first, last + 1))
        first = last + 1
