"""Laying a run over devices and hosts."""

from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from expander.errors import InputError
from expander.training.packing import Batch

Tree = TypeVar("Tree")
CLUSTER = "cluster"


def join_hosts(coordinator: str, hosts: int | None, host: int | None) -> None:
    """Call before anything else uses JAX. Only "cluster" lets JAX ask Slurm, MPI or a cloud's metadata server."""
    if coordinator == CLUSTER:
        jax.distributed.initialize()
    elif hosts is None or host is None or not 0 <= host < hosts:
        raise InputError("--coordinator needs --hosts N, and --host from 0 to N - 1")
    else:
        jax.distributed.initialize(
            coordinator, hosts, host, cluster_detection_method="deactivate", coordinator_bind_address=coordinator
        )


@dataclass(frozen=True)
class Layout:
    """Every device takes its share of the rows, and each parameter is split over a group of them."""

    mesh: Mesh
    own_rows: range

    @classmethod
    def over_all_devices(cls, rows: int, shards: int) -> "Layout":
        devices = sorted(jax.devices(), key=lambda device: (device.process_index, device.id))
        if len(devices) % shards:
            raise InputError(f"--shards is {shards}, which does not divide the {len(devices)} devices")
        if rows % len(devices):
            raise InputError(f"`batches.rows` is {rows}, which {len(devices)} devices cannot share equally")
        share = rows // jax.process_count()
        mesh = Mesh(np.array(devices).reshape(-1, shards), ("replica", "shard"))
        return cls(mesh, range(jax.process_index() * share, (jax.process_index() + 1) * share))

    @property
    def by_row(self) -> NamedSharding:
        return self._split(self.mesh.axis_names)

    def shardings(self, tree: Any) -> Any:
        """Each matrix split along its longest side that the shards divide; all else copied."""

        def sharding(array: jax.Array) -> NamedSharding:
            sides = [side for side in array.shape if side % self.mesh.shape["shard"] == 0]
            if array.ndim < 2 or not sides:
                return self._split()
            return self._split(*[None] * array.shape.index(max(sides)), "shard")

        return jax.tree.map(sharding, tree)

    def spread(self, tree: Tree) -> Tree:
        """Place arrays of which every host has the whole."""

        def place(array: jax.Array, sharding: NamedSharding) -> jax.Array:
            return jax.make_array_from_callback(array.shape, sharding, np.asarray(array).__getitem__)

        placed: Tree = jax.tree.map(place, tree, self.shardings(tree))
        return placed

    def _split(self, *axes: Any) -> NamedSharding:
        return NamedSharding(self.mesh, PartitionSpec(*axes))

    def spread_rows(self, own: Batch) -> Batch:
        placed: Batch = jax.make_array_from_process_local_data(self.by_row, own)
        return placed


def gather(tree: Tree) -> Tree:
    """Whole arrays in this host's memory. Every host must call it."""
    whole: Tree = multihost_utils.process_allgather(tree, tiled=True)
    return whole
