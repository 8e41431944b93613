"""Cutting a note into overlapping windows that the model can read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expander.inference.batching import ROW_SEARCHES, ROW_TOKENS


class Window(NamedTuple):
    start: int
    end: int
    owned: range
    """Which of the needs this window meets. Other sites may stand in its margins."""


def cut_windows(needs: Sequence[tuple[int, int]]) -> Iterator[Window]:
    """Each need, the stretch of tokens that one site must see, lies whole in the one window that owns it.

    Text that no site needs is never read.
    """
    first = 0
    while first < len(needs):
        start, end = needs[first]
        following = first + 1
        while following < min(len(needs), first + ROW_SEARCHES) and needs[following][0] <= end:
            wider = min(start, needs[following][0]), max(end, needs[following][1])
            if wider[1] - wider[0] >= ROW_TOKENS:
                break
            start, end = wider
            following += 1
        yield Window(start, end, range(first, following))
        first = following
