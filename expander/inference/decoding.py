"""Running many searches at once through one cached decoder.

Each row of a batch has a pool of cache slots. A token is decoded once, into the next free slot, and a
hypothesis is only a mask over the slots of its own tokens. So beams share their common prefix, nothing is
copied when they are reordered, and one step can take any number of tokens of any hypothesis.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from jax import Array

from expander.inference.batching import ROW_SEARCHES, Batch, Prefix, Query, Search, pack
from expander.inference.concurrency import map_in_threads
from expander.inference.runtime import Runtime
from expander.t5.network import Targets

WIDE_STEP = ROW_SEARCHES
_NARROW_STEP = 8
_LONE_ROW_STEP = 16


class Plan(NamedTuple):
    """What one kind of search needs of the decoder."""

    cache_size: int
    """Slots a row: a multiple of 8, and at least WIDE_STEP more than the longest prefix."""
    best: int = 0
    """How many of the likeliest next tokens a search is sent. With 0 it is sent the decoder's state."""


@dataclass(slots=True)
class _Running:
    search: Search
    segment: int
    wanted: int = 0
    outputs: list[Any] = field(default_factory=list)
    masks: dict[Prefix, int] = field(default_factory=dict)


class _Lane(NamedTuple):
    token: int
    segment: int
    position: int
    mask: int
    reader: _Running | None


class _Pool:
    """The searches of one row, and the cache slots that they share."""

    def __init__(self, queries: list[Query], size: int) -> None:
        self.size = size
        self.used = 0
        self.queue: deque[tuple[_Running, Prefix]] = deque()
        self.running = [
            _Running(search, segment) for segment, query in enumerate(queries, 1) for search in query.searches
        ]
        for running in self.running:
            self._ask(running, next(running.search))

    def take(self, width: int) -> list[_Lane]:
        """The next tokens to decode, parents before their children."""
        if self.used + width > self.size:  # start afresh: the prefixes still wanted are decoded again
            self.used = 0
            for running in self.running:
                running.masks.clear()
        lanes: list[_Lane] = []
        while self.queue and len(lanes) < width:
            running, prefix = self.queue[0]
            known = len(prefix) - 1
            while known and prefix[:known] not in running.masks:
                known -= 1
            mask = running.masks[prefix[:known]] if known else 0
            for position in range(known, min(len(prefix), known + width - len(lanes))):
                mask |= 1 << self.used
                self.used += 1
                running.masks[prefix[: position + 1]] = mask
                reader = self.queue.popleft()[0] if position + 1 == len(prefix) else None
                lanes.append(_Lane(prefix[position], running.segment, position, mask, reader))
        return lanes

    def deliver(self, running: _Running, output: Any) -> None:
        running.outputs.append(output)
        if len(running.outputs) == running.wanted:
            try:
                self._ask(running, running.search.send(running.outputs))
            except StopIteration:
                running.masks.clear()

    def _ask(self, running: _Running, prefixes: list[Prefix]) -> None:
        running.wanted, running.outputs = len(prefixes), []
        self.queue.extend((running, prefix) for prefix in prefixes)


def run_searches(queries: Iterable[Query], runtime: Runtime, plan: Plan) -> None:
    """Drive every search to its end."""
    batches = pack(queries, runtime.batch_rows)
    for _ in map_in_threads(partial(_run_batch, runtime, plan), batches, runtime.threads):
        pass


def _run_batch(runtime: Runtime, plan: Plan, batch: Batch) -> None:
    memory, cache = runtime.encode(*_inputs(batch), plan.cache_size)
    pools = [_Pool(row, plan.cache_size) for row in batch.rows]
    while busiest := max(len(pool.queue) for pool in pools):
        width = _LONE_ROW_STEP if batch.height == 1 else WIDE_STEP if busiest > _NARROW_STEP else _NARROW_STEP
        lanes = [pool.take(width) for pool in pools]
        slots = np.tile(np.arange(width, dtype=np.int32), (batch.height, 1))
        slots[: len(pools)] += np.array([[pool.used - len(row)] for pool, row in zip(pools, lanes, strict=True)])
        targets = _targets(lanes, batch.height, width, plan.cache_size)
        arrays, cache = runtime.decode(targets, slots, memory, cache, plan.best)
        for index, (pool, row) in enumerate(zip(pools, lanes, strict=True)):
            outputs = zip(*(array[index].tolist() for array in arrays), strict=True) if plan.best else arrays[0][index]
            for lane, output in zip(row, outputs, strict=False):
                if lane.reader:
                    pool.deliver(lane.reader, output)


def _inputs(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    tokens, segments = np.zeros((2, batch.height, batch.length), np.int32)
    for index, row in enumerate(batch.rows):
        start = 0
        for segment, query in enumerate(row, 1):
            end = start + len(query.tokens)
            tokens[index, start:end], segments[index, start:end] = query.tokens, segment
            start = end
    return tokens, segments


def _targets(lanes: list[list[_Lane]], height: int, width: int, cache_size: int) -> Targets:
    numbers = np.zeros((height, width, 3), np.int32)
    masks = np.zeros((height, width, cache_size // 8), np.uint8)
    for index, row in enumerate(lanes):
        if row:
            numbers[index, : len(row)] = [lane[:3] for lane in row]
            bits = b"".join(lane.mask.to_bytes(cache_size // 8, "little") for lane in row)
            masks[index, : len(row)] = np.frombuffer(bits, np.uint8).reshape(len(row), -1)
    visible = np.unpackbits(masks, axis=-1, bitorder="little").view(bool)
    return Targets(*cast(list[Array], [*np.moveaxis(numbers, -1, 0).copy(), visible]))
