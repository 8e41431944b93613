"""Spreading a long run over processes, since Python's share of the work runs on one core in each."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing
from functools import partial

import msgspec

from expander.cores import SHARE_VARIABLE, usable_cores
from expander.inference.concurrency import map_in_threads
from expander.processes import Workers
from expander.records.note import ExpandedNote

ExpandGroup = Callable[[list[str]], list[ExpandedNote]]

_OWN_THREADS = 2
_GROUPS_BEFORE_WORKERS = 4  # fewer are done before a worker could load its model
_RESULTS = msgspec.msgpack.Decoder(list[ExpandedNote])


def expand_groups(
    groups: Iterable[list[str]], expand: ExpandGroup, load: Callable[[], ExpandGroup], workers: int
) -> Iterator[list[ExpandedNote]]:
    """Each group's results, in order. In a worker, `load` must give the like of `expand`."""
    if workers == 1:
        yield from map_in_threads(expand, groups, _OWN_THREADS)
        return
    with closing(_Team(expand, load, workers)) as team:
        # Groups differ in cost and come back in order, so a worker needs a second one waiting.
        yield from map_in_threads(team.expand, team.watch(groups), 2 * workers)


class _Team:
    """This process expands until the workers are ready, so they never make a run wait, and again if one dies."""

    def __init__(self, expand: ExpandGroup, load: Callable[[], ExpandGroup], count: int) -> None:
        self._expand, self._load, self._count = expand, load, count
        self._turns = threading.Semaphore(_OWN_THREADS)
        self._workers: Workers[bytes] | None = None
        self._greetings: list[Future[bytes]] = []

    def watch(self, groups: Iterable[list[str]]) -> Iterator[list[str]]:
        """Pass the groups on, and start the workers once there are enough."""
        for number, group in enumerate(groups):
            if number == _GROUPS_BEFORE_WORKERS:
                cores = max(1, usable_cores() // self._count)
                self._workers = Workers(self._count, partial(_build, self._load, cores))
                self._greetings = [self._workers.submit([]) for _ in range(self._count)]
            yield group

    def expand(self, texts: list[str]) -> list[ExpandedNote]:
        with self._turns:
            if self._workers is None or not any(greeting.done() for greeting in self._greetings):
                return self._expand(texts)
        try:
            return _RESULTS.decode(self._workers.submit(texts).result())
        except BrokenExecutor:
            warnings.warn("a worker died, perhaps for lack of memory; going on in one process", stacklevel=1)
            with self._turns:
                return self._expand(texts)

    def close(self) -> None:
        if self._workers:
            self._workers.kill()


def _build(load: Callable[[], ExpandGroup], cores: int) -> Callable[[list[str]], bytes]:
    os.environ[SHARE_VARIABLE] = str(cores)
    expand = load()
    return lambda texts: msgspec.msgpack.encode(expand(texts))  # several times quicker than pickling
