"""How much of the machine is ours."""

import os
import sys
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")
SHARE_VARIABLE = "PJRT_NPROC"
"""XLA sizes its thread pool by this, and so it also tells a worker process its share of the cores."""


def usable_cores() -> int:
    """The cores that this process may use, which on a shared machine or in a container are fewer than it has."""
    if (share := os.environ.get(SHARE_VARIABLE, "")).isdecimal():
        return max(1, int(share))
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quota, period = _QUOTA.read_text().split() if _QUOTA.exists() else ("max", "")
    return cores if quota == "max" else min(cores, -(-int(quota) // int(period)))
