"""Running many searches at once through one cached decoder.

Each row of a batch has a pool of cache slots. A token is decoded once, into the next free slot, and a
hypothesis is only a mask over the slots of its own tokens. So beams share their common prefix, nothing is
copied when they are reordered, and one step can take any number of tokens of any hypothesis.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from jax import Array

from expander.inference.batching import Batch, Prefix, Query, Search, pack
from expander.inference.concurrency import map_in_threads
from expander.inference.runtime import Runtime
from expander.t5.network import Targets

_LONE_ROW_STEP = 16
_ACCELERATOR_ROWS = 128


class Plan(NamedTuple):
    """What one kind of search needs of the decoder."""

    cache_size: int
    """Slots a row: a multiple of 8, and at least one step more than the longest prefix."""
    narrow: int
    wide: int
    """Tokens a row in one step. Only these two widths are compiled."""
    cpu_rows: int = 8
    """Rows in a batch on a CPU. Fewer keep the encoder within its caches; more share the cost of a decoder step."""
    best: int = 0
    """How many of the likeliest next tokens a search is sent. With 0 it is sent the decoder's state."""


@dataclass(slots=True)
class _Running:
    search: Search
    segment: int
    wanted: int = 0
    outputs: list[Any] = field(default_factory=list)
    masks: dict[Prefix, int] = field(default_factory=dict)

    def cached(self, prefix: Prefix) -> tuple[int, int]:
        """How many tokens of `prefix` need no decoding, and their slots. The last always does, for its output."""
        for known in range(len(prefix) - 1, 0, -1):
            if mask := self.masks.get(prefix[:known]):
                return known, mask
        return 0, 0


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
        self.free = list(range(size))
        self.queue: deque[tuple[_Running, Prefix]] = deque()
        self.running = [
            _Running(search, segment) for segment, query in enumerate(queries, 1) for search in query.searches
        ]
        for running in self.running:
            self._ask(running, next(running.search))

    def backlog(self) -> int:
        """Roughly how many tokens are waiting."""
        if not self.queue:
            return 0
        running, prefix = self.queue[0]
        return len(self.queue) - 1 + len(prefix) - running.cached(prefix)[0]

    def take(self, width: int) -> tuple[list[_Lane], list[int]]:
        """The next tokens to decode, parents before their children, and `width` slots to write to."""
        if len(self.free) < width:
            self._collect(width)
        slots = self.free[:width]
        lanes: list[_Lane] = []
        while self.queue and len(lanes) < width:
            running, prefix = self.queue[0]
            known, mask = running.cached(prefix)
            for position in range(known, min(len(prefix), known + width - len(lanes))):
                mask |= 1 << slots[len(lanes)]
                running.masks[prefix[: position + 1]] = mask
                reader = self.queue.popleft()[0] if position + 1 == len(prefix) else None
                lanes.append(_Lane(prefix[position], running.segment, position, mask, reader))
        del self.free[: len(lanes)]
        return lanes, slots

    def deliver(self, running: _Running, output: Any) -> None:
        running.outputs.append(output)
        if len(running.outputs) == running.wanted:
            try:
                self._ask(running, running.search.send(running.outputs))
            except StopIteration:
                running.masks.clear()

    def _collect(self, needed: int) -> None:
        """Free the slots that no waiting prefix builds on. If that is too few, later ones are decoded again."""
        kept = 0
        for running, prefix in self.queue:
            more = kept | running.cached(prefix)[1]
            if self.size - more.bit_count() >= needed:
                kept = more
        self.free = [slot for slot in range(self.size) if not kept >> slot & 1]
        for running in self.running:
            running.masks = {prefix: mask for prefix, mask in running.masks.items() if mask & kept == mask}

    def _ask(self, running: _Running, prefixes: list[Prefix]) -> None:
        running.wanted, running.outputs = len(prefixes), []
        self.queue.extend((running, prefix) for prefix in prefixes)


def run_searches(queries: Iterable[Query], runtime: Runtime, plan: Plan) -> None:
    """Drive every search to its end."""
    batches = pack(queries, plan.cpu_rows if runtime.on_cpu else _ACCELERATOR_ROWS)
    for _ in map_in_threads(partial(_run_batch, runtime, plan), batches, runtime.threads):
        pass


def _run_batch(runtime: Runtime, plan: Plan, batch: Batch) -> None:
    memory, cache = runtime.encode(*_inputs(batch), plan.cache_size)
    pools = [_Pool(row, plan.cache_size) for row in batch.rows + [[]] * (batch.height - len(batch.rows))]
    while any(backlogs := [pool.backlog() for pool in pools]):
        wide = sum(backlogs) > batch.height * plan.narrow * 2
        width = _LONE_ROW_STEP if batch.height == 1 else plan.wide if wide else plan.narrow
        lanes, slots = zip(*(pool.take(width) for pool in pools), strict=True)
        targets = _targets(lanes, width, plan.cache_size)
        arrays, cache = runtime.decode(targets, np.array(slots, np.int32), memory, cache, plan.best)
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


def _targets(lanes: Sequence[list[_Lane]], width: int, cache_size: int) -> Targets:
    numbers = np.zeros((len(lanes), width, 3), np.int32)
    masks = np.zeros((len(lanes), width, cache_size // 8), np.uint8)
    for index, row in enumerate(lanes):
        if row:
            numbers[index, : len(row)] = [lane[:3] for lane in row]
            bits = b"".join(lane.mask.to_bytes(cache_size // 8, "little") for lane in row)
            masks[index, : len(row)] = np.frombuffer(bits, np.uint8).reshape(len(row), -1)
    visible = np.unpackbits(masks, axis=-1, bitorder="little").view(bool)
    return Targets(*cast(list[Array], [*np.moveaxis(numbers, -1, 0).copy(), visible]))
