"""Moving weights between the network and the names and layout of Transformers' files."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array
from jax.typing import DTypeLike

from expander.errors import InputError
from expander.t5.config import T5Config
from expander.t5.integers import integer_matrix
from expander.t5.network import T5

Weights = dict[str, np.ndarray]
"""Arrays by Transformers name. A matrix may be int8, with one scale a row under its name plus "_scale"."""

_TOP_LEVEL = {"embedding": "shared.weight", "head": "lm_head.weight"}
_SUBLAYERS = {
    "attention": "SelfAttention",
    "cross_attention": "EncDecAttention",
    "feed_forward": "DenseReluDense",
}


def build_network(
    config: T5Config, weights: Mapping[str, np.ndarray], dtype: DTypeLike = jnp.float32, *, integers: bool = False
) -> T5:
    """A network with these weights, its large matrices held as `dtype`. With `integers`, int8 layers stay so."""
    network = _outline(config)
    for name, parameter, transposed in _parameters(network):
        stored, scale = weights[name], weights.get(f"{name}_scale")
        if integers and transposed and stored.dtype == np.int8:
            parameter.set_value(integer_matrix(stored, scale))
        else:
            matrix_dtype = dtype if _is_large(name, parameter.ndim) else jnp.float32
            parameter.set_value(_unpack(stored, scale, transposed, matrix_dtype))
    return network


def check_weights(config: T5Config, weights: Mapping[str, np.ndarray]) -> None:
    """Refuse weights that would fail later, or worse, give garbage."""
    for name, parameter, transposed in _parameters(_outline(config)):
        if name not in weights:
            raise InputError(f"the weights lack {name}")
        array, shape = weights[name], parameter.shape[::-1] if transposed else parameter.shape
        if array.shape != shape:
            raise InputError(f"{name} has shape {array.shape}, but config.json implies {shape}")
        if array.dtype == np.int8:
            array = weights.get(f"{name}_scale", np.zeros(0))
            if array.shape != (shape[0], 1):
                raise InputError(f"{name} is int8 but lacks its scales")
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds values that are not finite")


def weights_of(network: T5) -> Weights:
    """Float32 weights, as stock Transformers reads them."""
    return {
        name: np.ascontiguousarray(parameter[...].T if transposed else parameter[...], np.float32)
        for name, parameter, transposed in _parameters(network)
    }


def quantize(weights: Mapping[str, np.ndarray]) -> Weights:
    """Float weights at a quarter of the size."""
    small = dict(weights)
    for name, array in weights.items():
        if _is_large(name, array.ndim):
            scale = np.maximum(np.abs(array).max(axis=1, keepdims=True), 1e-12) / 127
            small[name] = np.round(array / scale).astype(np.int8)
            small[f"{name}_scale"] = scale.astype(np.float32)
    return small


def _is_large(name: str, dimensions: int) -> bool:
    return dimensions == 2 and "relative_attention_bias" not in name


@jax.jit(static_argnums=(2, 3))
def _unpack(stored: Array, scale: Array | None, transposed: bool, dtype: DTypeLike) -> Array:
    array = (stored if scale is None else stored * scale).astype(dtype)
    return array.T if transposed else array


def _outline(config: T5Config) -> T5:
    return T5(config, lambda shape, _: cast(Array, jax.ShapeDtypeStruct(shape, jnp.float32)))


def _parameters(network: T5) -> Iterator[tuple[str, nnx.Param[Any], bool]]:
    """Each parameter with its Transformers name, and whether Transformers stores it transposed."""
    for path, node in nnx.iter_graph(network):
        if isinstance(node, nnx.Param):
            yield _name(tuple(map(str, path)), network.config), node, path[-1] == "kernel"


def _name(path: tuple[str, ...], config: T5Config) -> str:
    if path[0] in _TOP_LEVEL:
        return _TOP_LEVEL[path[0]]
    stack, _, part = path[0].partition("_")
    if part == "bias":
        return f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
    if part == "norm":
        return f"{stack}.final_layer_norm.weight"
    _, block, sublayer, leaf, _ = path
    order = list(_SUBLAYERS).index(sublayer)
    prefix = f"{stack}.block.{block}.layer.{min(order, 1) if stack == 'encoder' else order}"
    if leaf == "norm":
        return f"{prefix}.layer_norm.weight"
    if config.feed_forward_proj == "gated-gelu":
        leaf = {"gate": "wi_0", "wi": "wi_1"}.get(leaf, leaf)
    return f"{prefix}.{_SUBLAYERS[sublayer]}.{leaf}.weight"
