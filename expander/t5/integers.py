"""Matrix products in 8-bit integers, which a CPU with VNNI instructions does at twice the rate of bfloat16."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

_LEVELS = 255


class IntegerMatrix(NamedTuple):
    """The matrix `values * scales`."""

    values: Array  # [inputs, outputs], int8
    scales: Array  # [outputs]
    column_sums: Array  # [outputs]


@jax.jit
def integer_matrix(rows: Array, scales: Array) -> IntegerMatrix:
    """From a stored matrix, which has a row and a scale for each output."""
    return IntegerMatrix(rows.T, scales[:, 0], rows.sum(1, dtype=jnp.int32) * scales[:, 0])


def integer_product(x: Array, matrix: IntegerMatrix) -> Array:
    """Each row of `x` is rounded within its own range, so no token's result depends on the others in a batch."""
    lowest = x.min(-1, keepdims=True)
    step = jnp.maximum(x.max(-1, keepdims=True) - lowest, 1e-20) / _LEVELS
    levels = ((x - lowest) * (1 / step) + 0.5).astype(jnp.uint8)
    sums: Array = _unsigned_by_signed.bind(levels, matrix.values)
    return sums * step * matrix.scales + lowest * matrix.column_sums


# The instruction multiplies unsigned bytes by signed ones. XLA has a kernel for that, but `jax.lax.dot_general`
# first widens operands of unlike types to int32, which is twenty times slower.
_unsigned_by_signed = Primitive("unsigned_by_signed_dot")
_unsigned_by_signed.def_abstract_eval(lambda a, b: jax.core.ShapedArray((a.shape[0], b.shape[1]), jnp.int32))


def _lower(context: Any, left: Any, right: Any) -> list[Any]:
    dimensions = stablehlo.DotDimensionNumbers.get([], [], [1], [0])
    result = ir.RankedTensorType.get(context.avals_out[0].shape, ir.IntegerType.get_signless(32))
    return [stablehlo.dot_general(result, left, right, dimensions)]


mlir.register_lowering(_unsigned_by_signed, _lower)
