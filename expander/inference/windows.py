"""Cutting a note into overlapping windows that the model can read."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expander.inference.batching import ROW_TOKENS

TRUSTED_SENTINELS = 24
"""Few training examples have more sites than this, so a model answers badly when it is started on a later sentinel."""


class Need(NamedTuple):
    """The stretch of tokens that the site marked at `place` must see."""

    start: int
    place: int
    end: int


class Window(NamedTuple):
    start: int
    end: int
    owned: range
    """Which of the needs this window meets. Other sites may stand in its margins."""


def cut_windows(needs: Sequence[Need], marks: Sequence[int]) -> Iterator[Window]:
    """Each need lies whole in the one window that owns it. Text that no site needs is never read.

    `marks` are the places of all sites, since those that nobody asks about take up sentinels too.
    """
    first = 0
    while first < len(needs):
        start, _, end = needs[first]
        following = first + 1
        while following < len(needs) and (need := needs[following]).start <= end:
            wider = min(start, need.start), max(end, need.end)
            sentinel = bisect_left(marks, need.place) - bisect_left(marks, wider[0])
            if wider[1] - wider[0] >= ROW_TOKENS or sentinel >= TRUSTED_SENTINELS:
                break
            start, end = wider
            following += 1
        yield Window(start, end, range(first, following))
        first = following
