"""What every benchmark measures with and reports in."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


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
    """Seconds and peak megabytes of one of this environment's commands, start-up included."""
    command = [str(Path(sys.executable).with_name(name)), *map(str, arguments)]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - began, usage.ru_maxrss / 1024
