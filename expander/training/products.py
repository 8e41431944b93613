"""Matrix products whose gradients are computed in the same precision as they are.

Left to itself, JAX multiplies a float32 gradient by a bfloat16 operand in float32, so that two thirds of a
step's arithmetic would run at half the speed.
"""

from functools import partial

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array
from jax.typing import DTypeLike

from expander.t5.network import T5, Linear, Pass


class _TrainingLinear(Linear):
    def __init__(self, layer: Linear) -> None:
        self.kernel = layer.kernel

    def __call__(self, x: Array, run: Pass) -> Array:
        return product(x, self.kernel[...], run.dtype)


def for_training(network: T5) -> T5:
    """The same network and parameters, with these products."""
    swapped: T5 = nnx.recursive_map(lambda _, node: _TrainingLinear(node) if type(node) is Linear else node, network)
    return swapped


def product(x: Array, matrix: Array, dtype: DTypeLike) -> Array:
    flat: Array = _flat_product(x.reshape(-1, x.shape[-1]), matrix, dtype)
    return flat.reshape(*x.shape[:-1], -1)


def transpose(matrix: Array) -> Array:
    if jax.default_backend() != "cpu":
        return matrix.T
    # XLA would fold a bare transpose into the product, and its quick CPU kernels take no such product.
    flat: Array = jax.lax.optimization_barrier(matrix.T.reshape(-1))  # type: ignore[no-untyped-call]
    return flat.reshape(matrix.shape[::-1])


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def _flat_product(x: Array, matrix: Array, dtype: DTypeLike) -> Array:
    return _forward(x, matrix, dtype)[0]


def _forward(x: Array, matrix: Array, dtype: DTypeLike) -> tuple[Array, tuple[Array, Array]]:
    operands = x.astype(dtype), matrix.astype(dtype)
    return _dot(*operands), operands


def _backward(dtype: DTypeLike, operands: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    (x, matrix), gradient = operands, gradient.astype(dtype)
    return _dot(gradient, transpose(matrix)), _dot(transpose(x), gradient)


def _dot(left: Array, right: Array) -> Array:
    return jnp.dot(left, right, preferred_element_type=jnp.float32)


_flat_product.defvjp(_forward, _backward)
