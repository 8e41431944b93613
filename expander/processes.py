"""Worker processes that each build one function, and then call it on whatever they are sent."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.queues import Queue
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class Workers(Generic[Result]):
    """`build` must be picklable. A process starts when there is a call that no idle one can take."""

    def __init__(self, count: int, build: Callable[[], Callable[..., Result]]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork of a process that runs JAX can deadlock
        # As an argument, a large builder would hold up each start until the process before had read it.
        self._builders = context.Queue()
        self._builders.cancel_join_thread()
        for pickled in [pickle.dumps(build)] * count:
            self._builders.put(pickled)
        watched, self._lifeline = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(count, context, _start, (self._builders, watched))

    def submit(self, *arguments: Any) -> Future[Result]:
        future: Future[Result] = self._pool.submit(_call, *arguments)
        return future

    def close(self) -> None:
        """Wait for the calls that have begun, and drop the others."""
        self._pool.shutdown(cancel_futures=True)

    def kill(self) -> None:
        """End at once, even while building. No call may be on its way back: the pool would wait for its other half."""
        self._lifeline.close()
        self.close()


_function: Callable[..., Any]


def _start(builders: "Queue[bytes]", lifeline: Connection) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    _function = pickle.loads(builders.get())()
    gc.freeze()  # or every full collection would walk through all that was built


def _exit_when_cut(lifeline: Connection) -> None:
    """This also ends the workers of a parent that is killed, and so cannot shut its pool down."""
    lifeline.poll(None)
    os._exit(1)


def _call(*arguments: Any) -> Any:
    return _function(*arguments)
