"""Packing model inputs into the few shapes that are compiled."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

ROW_TOKENS = 128
ROW_SEARCHES = 32
_PACKED_TOGETHER = 1024

Prefix = tuple[int, ...]
Search = Generator[list[Prefix], list[Any], None]
"""Yields the decoder prefixes that it wants read, and is sent the model's output after each."""


class Query(NamedTuple):
    """One encoder input, and the searches that decode from it."""

    tokens: list[int]
    searches: list[Search]


Row = list[Query]


@dataclass
class Batch:
    rows: list[Row]
    height: int
    length: int


def pack(queries: Iterable[Query], height: int) -> Iterator[Batch]:
    """Batches of `height` full rows. A remainder too small to be worth one goes a row at a time."""
    queries = iter(queries)
    rows: list[Row] = []
    while some := list(islice(queries, _PACKED_TOGETHER)):
        rows += _fill_rows(some)
        while len(rows) >= height:
            yield Batch(rows[:height], height, ROW_TOKENS)
            del rows[:height]
    if len(rows) > min(4, height // 2):
        yield Batch(rows, height, ROW_TOKENS)
        return
    for row in rows:
        short = sum(len(query.tokens) for query in row) <= ROW_TOKENS // 2
        yield Batch([row], 1, ROW_TOKENS // 2 if short else ROW_TOKENS)


def _fill_rows(queries: list[Query]) -> Iterator[Row]:
    """Each row takes the longest query that still fits, until none does."""
    by_length: list[list[Query]] = [[] for _ in range(ROW_TOKENS + 1)]
    for query in queries:
        by_length[len(query.tokens)].append(query)
    remaining = len(queries)
    while remaining:
        row: Row = []
        room = length = ROW_TOKENS
        searches = 0
        while length:
            waiting = by_length[length]
            if waiting and (not row or searches + len(waiting[-1].searches) <= ROW_SEARCHES):
                row.append(waiting.pop())
                searches += len(row[-1].searches)
                room -= length
                length = min(length, room)
            else:
                length -= 1
        remaining -= len(row)
        yield row
