"""How this package's kernels are compiled, and the arrays that they pass around."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk, and release the GIL while it runs.

    Batches run on plain threads and not under `parallel=True`, whose fallback threading layer
    aborts the process when two threads enter it at once.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True)(function))


def inlined(function: _Function) -> _Function:
    """For steps of an inner loop, where a call would spend its time counting references to arrays."""
    return cast(_Function, numba.njit(forceinline=True)(function))
