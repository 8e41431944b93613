"""The network's compiled steps, and the choices that depend on the machine."""

import os
import re
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from platformdirs import user_cache_path

from expander.cores import usable_cores
from expander.t5.model import Model
from expander.t5.network import T5, Cache, Memory, Pass, Targets
from expander.t5.weights import build_network

_MOST_USEFUL_PROCESSES = 32  # the one that reads and writes the notes could not keep more busy
_GPU_BYTES_A_PROCESS = 2 << 30


class Runtime:
    """One model on JAX's default device."""

    def __init__(self, model: Model, *, float32: bool = False) -> None:
        _keep_compiled_programs()
        # JAX would take three quarters of a GPU's memory at once, and leave none for other workers.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.on_cpu = on_cpu = jax.default_backend() == "cpu"
        # Without instructions of their own, both are slower than float32.
        self.dtype = jnp.float32 if float32 or (on_cpu and not _cpu_has("avx512_bf16|amx_bf16")) else jnp.bfloat16
        integers = on_cpu and not float32 and model.is_int8 and _cpu_has("avx512_vnni")
        self.products = "int8" if integers else str(np.dtype(self.dtype))
        self.threads = min(8, usable_cores()) if on_cpu else 2
        self._network = build_network(model.config, model.weights, self.dtype, integers=integers)
        # Flattening a module takes longer than a decoder step, so it is done once.
        self._weights, structure = jax.tree.flatten(self._network)
        self._program = structure, Pass(self.dtype, exact_sums=self.products != "float32")

    def useful_processes(self) -> int:
        """How many like this one make the most of the machine."""
        if self.on_cpu:
            fitting = usable_cores() // 2  # two cores share a process with little loss, at half the memory
        elif jax.default_backend() == "gpu":
            each = _GPU_BYTES_A_PROCESS + 2 * sum(array.nbytes for array in self._weights)
            fitting = min(usable_cores() - 1, jax.local_devices()[0].memory_stats()["bytes_limit"] // each)
        else:
            fitting = 1  # a TPU serves one process
        return max(1, min(fitting, _MOST_USEFUL_PROCESSES))

    def encode(self, tokens: np.ndarray, segments: np.ndarray, cache_size: int) -> tuple[Memory, Cache]:
        encoded: tuple[Memory, Cache] = _encode(self._program, cache_size, self._weights, tokens, segments)
        return encoded

    def decode(
        self, targets: Targets, slots: np.ndarray, memory: Memory, cache: Cache, best: int
    ) -> tuple[tuple[np.ndarray, ...], Cache]:
        """For each target, its state or, if `best` is not 0, that many next tokens and their log-likelihoods."""
        outputs, cache = _decode(self._program, best, self._weights, targets, slots, memory, cache)
        return tuple(map(np.asarray, outputs)), cache

    @cached_property
    def output_embedding(self) -> np.ndarray:
        return np.asarray(self._network.output_embedding)


@partial(jax.jit, static_argnums=(0, 1))
def _encode(
    program: tuple[Any, Pass], cache_size: int, weights: list[Array], tokens: Array, segments: Array
) -> tuple[Memory, Cache]:
    structure, run = program
    network: T5 = structure.unflatten(weights)
    return network.encode(tokens, segments, run), network.empty_cache(len(tokens), cache_size)


@partial(jax.jit, static_argnums=(0, 1), donate_argnames="cache")
def _decode(
    program: tuple[Any, Pass],
    best: int,
    weights: list[Array],
    targets: Targets,
    slots: Array,
    memory: Memory,
    cache: Cache,
) -> tuple[tuple[Array, ...], Cache]:
    structure, run = program
    network: T5 = structure.unflatten(weights)
    states, cache = network.decode(targets, memory, run, cache, slots)
    if not best:
        return (states,), cache
    logits = network.logits(states, run)
    top, tokens = jax.lax.top_k(logits, best)
    return (tokens, top - jax.nn.logsumexp(logits, axis=-1, keepdims=True)), cache


def _keep_compiled_programs() -> None:
    """Programs depend on shapes alone, so neither notes nor weights reach this cache."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("expander") / "xla"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _cpu_has(flags: str) -> bool:
    listing = Path("/proc/cpuinfo")
    return listing.exists() and re.search(rf"\b(?:{flags})\b", listing.read_text()) is not None
