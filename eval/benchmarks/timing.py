"""What every benchmark measures with and reports in."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Inputs:
    notes: Path
    """JSON Lines of real shorthand, a quarter of a million words or so."""
    corpus: Path
    """A folder of JSON Lines of public prose."""
    gold: Path
    scratch: Path


@dataclass(frozen=True)
class Timing:
    """One row of the table: `amount` of `unit` took `seconds`."""

    task: str
    amount: float
    unit: str
    seconds: float
    peak_megabytes: float | None = None
    peer: "Timing | None" = None

    @property
    def rate(self) -> float:
        return self.amount / self.seconds


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    durations = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        durations.append(time.perf_counter() - began)
    return min(durations)


def run_command(name: str, *arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one of this environment's commands, start-up and workers included."""
    command = [shutil.which(name, path=Path(sys.executable).parent) or name, *map(str, arguments)]
    began, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    # Sampled, since the system's own high-water mark would start at the size of this process.
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(process.wait)
        while wait([ended], timeout=0.2).not_done:
            with suppress(psutil.Error):
                top = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (top, *top.children(recursive=True))))
    if ended.result():
        raise subprocess.CalledProcessError(ended.result(), command)
    return time.perf_counter() - began, peak / 2**20
