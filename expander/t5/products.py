"""Matrix products of narrow operands, summed in float32, in the forms that XLA's CPU kernels are quick at.

Those kernels take only two-dimensional operands, and none that is a bare transpose. Gradients are spelled out
because JAX would multiply a float32 gradient by a bfloat16 operand in float32, at half the speed.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from expander.t5.integers import IntegerMatrix, integer_product


def product(x: Array, matrix: Array | IntegerMatrix, dtype: DTypeLike, axis: int = 0) -> Array:
    """Sum over the last axis of `x` and `axis` of `matrix`."""
    rows = x.reshape(-1, x.shape[-1])
    if isinstance(matrix, IntegerMatrix):
        flat = integer_product(rows, matrix)
    else:
        flat = _flat_product(rows, matrix, dtype, axis)
    return flat.reshape(*x.shape[:-1], -1)


@partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def _flat_product(x: Array, matrix: Array, dtype: DTypeLike, axis: int) -> Array:
    return _forward(x, matrix, dtype, axis)[0]


def _forward(x: Array, matrix: Array, dtype: DTypeLike, axis: int) -> tuple[Array, tuple[Array, Array]]:
    operands = x.astype(dtype), matrix.astype(dtype)
    return _dot(*operands, axis), operands


def _backward(dtype: DTypeLike, axis: int, operands: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    (x, matrix), gradient = operands, gradient.astype(dtype)
    left, right = (gradient, x) if axis else (x, gradient)
    return _dot(gradient, matrix, 1 - axis), _dot(_transposed(left), right, 0)


def _dot(left: Array, right: Array, axis: int) -> Array:
    return jax.lax.dot_general(left, right, (((1,), (axis,)), ((), ())), preferred_element_type=jnp.float32)


def _transposed(matrix: Array) -> Array:
    if jax.default_backend() != "cpu":
        return matrix.T
    flat: Array = jax.lax.optimization_barrier(matrix.T.reshape(-1))
    return flat.reshape(matrix.shape[::-1])


_flat_product.defvjp(_forward, _backward)
