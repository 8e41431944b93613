"""T5X's checkpoint folders, in the msgpack-and-zarr layout and in the Orbax one."""

import re
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import tensorstore
from flax import serialization, traverse_util

from expander.errors import InputError

Parameters = dict[str, np.ndarray]
"""Arrays by dotted T5X name, such as "encoder.layers_0.mlp.wi.kernel"."""

_T5X_VERSION = 3
_INDEX = "checkpoint"
_ORBAX_INDEX = "state/manifest.ocdbt"
_STEP_FOLDER = re.compile(r"checkpoint_([0-9]+)")  # a suffix means that T5X is still writing it
_ORBAX_ARRAY = re.compile(r"target\.(.+)/\.zarray")


def find_checkpoint(folder: Path) -> Path | None:
    """`folder` if it is a checkpoint, or else the one with the highest step in it."""
    if (folder / _INDEX).is_file() or (folder / _ORBAX_INDEX).is_file():
        return folder
    steps = {int(match[1]): path for path in folder.iterdir() if (match := _STEP_FOLDER.fullmatch(path.name))}
    return steps[max(steps)] if steps else None


def read_parameters(checkpoint: Path) -> Parameters:
    """The network's arrays as float32. Optimizer state is not read."""
    checkpoint = checkpoint.resolve()
    if (checkpoint / _INDEX).is_file():
        stored = _read_msgpack(checkpoint)
    elif (checkpoint / _ORBAX_INDEX).is_file():
        stored = _read_orbax(checkpoint)
    else:
        raise InputError(f"{checkpoint.name} is unfinished: it has neither {_INDEX} nor {_ORBAX_INDEX}")
    for name, array in stored.items():
        if not jnp.issubdtype(array.dtype, jnp.floating):
            raise InputError(f"{name} holds {array.dtype}, not floating-point numbers")
    return {name: array.astype(np.float32, copy=False) for name, array in stored.items()}


def write_parameters(parameters: Parameters, folder: Path) -> Path:
    """Add a checkpoint of step 0 to `folder`, with no optimizer state and every array in the one msgpack file."""
    optimizer = {
        "target": traverse_util.unflatten_dict(parameters, sep="."),  # type: ignore[no-untyped-call]
        "state": {"step": np.zeros((), np.int32), "param_states": {}},
    }
    checkpoint = folder / "checkpoint_0"
    checkpoint.mkdir()
    (checkpoint / _INDEX).write_bytes(
        serialization.msgpack_serialize({"version": _T5X_VERSION, "optimizer": optimizer})
    )
    return checkpoint


def _read_msgpack(checkpoint: Path) -> Parameters:
    try:
        index = serialization.msgpack_restore((checkpoint / _INDEX).read_bytes())
        version, target = index["version"], index["optimizer"]["target"]
        leaves = traverse_util.flatten_dict(target, is_leaf=_is_spec, sep=".")  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, KeyError, IndexError, AssertionError):
        raise InputError(f"{checkpoint.name}/{_INDEX} is damaged, or was not written by T5X") from None
    if version != _T5X_VERSION:
        raise InputError(f"{checkpoint.name} has T5X's version {version}, and this release reads {_T5X_VERSION}")
    # A spec may name the bucket that it was written to. Only the copy in this folder is ever opened.
    store = {"driver": "file", "path": f"{checkpoint}/"}
    return {
        name: _read_zarr(store, name) if isinstance(leaf, dict) else np.asarray(leaf) for name, leaf in leaves.items()
    }


def _is_spec(_path: tuple[str, ...], node: dict[str, Any]) -> bool:
    return "driver" in node


def _read_orbax(checkpoint: Path) -> Parameters:
    store = {"driver": "ocdbt", "base": {"driver": "file", "path": f"{checkpoint}/state/"}}
    try:
        keys = tensorstore.KvStore.open(store).result().list().result()
    except ValueError:
        raise InputError(f"{checkpoint.name}/state is damaged or incomplete") from None
    names = [match[1] for key in keys if (match := _ORBAX_ARRAY.fullmatch(key.decode()))]
    return {name: _read_zarr(store, name) for name in names}


def _read_zarr(store: dict[str, Any], name: str) -> np.ndarray:
    # By default, a chunk that a broken copy left out would be read as zeros.
    spec = {"driver": "zarr", "kvstore": store, "path": f"target.{name}", "fill_missing_data_reads": False}
    try:
        return tensorstore.open(spec, read=True).result().read().result()
    except ValueError:
        raise InputError(f"target.{name} is damaged or incomplete; a copy must keep the hidden .zarray files") from None
