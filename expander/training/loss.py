"""The loss of one packed batch, and the counts from which its accuracy follows."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from expander.t5.network import T5, Pass, Targets
from expander.t5.vocabulary import END, PAD
from expander.training.packing import Batch
from expander.training.recipe import Loss

_IMPOSSIBLE = -1e9


class Tally(NamedTuple):
    """Sums over a batch. An output is a site's expansion, or a whole rewrite."""

    loss: Array
    tokens: Array
    outputs: Array
    right: Array
    to_leave: Array
    left: Array


def compute_logits(network: T5, batch: Batch, run: Pass) -> Array:
    """[B, Q, V]."""
    arrays = jax.tree.map(jnp.asarray, batch)
    memory = network.encode(arrays.inputs, arrays.input_segments, run)
    targets = Targets(arrays.prompts, arrays.segments, arrays.positions, _visible(arrays.positions))
    return network.logits(network.decode(targets, memory, run)[0], run)


def compute_loss(logits: Array, batch: Batch, settings: Loss, teacher_logits: Array | None = None) -> Array:
    """Summed over the batch's target tokens."""
    allowed = _allowed(logits, batch)
    aimed_at, allowed_aimed_at = jnp.take_along_axis(logits, batch.labels[..., None], -1)[..., 0], allowed[..., 0]
    if teacher_logits is not None:
        taught = jnp.sum(jax.nn.softmax(teacher_logits) * logits, -1)
        aimed_at += settings.distillation * (taught - aimed_at)
        taught = jnp.sum(jax.nn.softmax(_allowed(teacher_logits, batch)) * allowed, -1)
        allowed_aimed_at += settings.distillation * (taught - allowed_aimed_at)
    whole = jnp.where(batch.segments > 0, jax.nn.logsumexp(logits, -1) - aimed_at, 0)
    contrast = jnp.where(batch.choices[..., 1] != PAD, jax.nn.logsumexp(allowed, -1) - allowed_aimed_at, 0)
    return jnp.sum(whole + settings.contrast * contrast + settings.abstention * _abstention(allowed, batch))


def tally(logits: Array, batch: Batch, settings: Loss, rewrite: bool) -> Tally:
    """A site is right if its sense wins at every branch; a rewrite, if every token does."""
    starts = (batch.segments > 0) & (batch.positions == 0)
    if rewrite:
        wrong = (logits.argmax(-1) != batch.labels) & (batch.segments > 0)
    else:
        wrong = _allowed(logits, batch).argmax(-1) != 0
        starts &= batch.choices[..., 0] != PAD
    right = starts & ~jnp.any(_visible(jnp.asarray(batch.positions)) & wrong[:, :, None], axis=1)
    to_leave = starts & (batch.labels == END)
    counted = (batch.segments > 0, starts, right, to_leave, to_leave & right)
    return Tally(compute_loss(logits, batch, settings), *map(jnp.sum, counted))


def dropout(key: Array, rate: float) -> Callable[[Array], Array]:
    """Each call draws its own mask. One random byte a value makes that a quarter of the usual work."""
    calls, threshold = count(), round(rate * 256)

    def drop(x: Array) -> Array:
        words = jax.random.bits(jax.random.fold_in(key, next(calls)), (*x.shape[:-1], -(-x.shape[-1] // 4)))
        noise = jax.lax.bitcast_convert_type(words, jnp.uint8).reshape(*x.shape[:-1], -1)[..., : x.shape[-1]]
        return jnp.where(noise >= threshold, x * (256 / (256 - threshold)), 0)

    return drop if threshold else lambda x: x


def _abstention(allowed: Array, batch: Batch) -> Array:
    """Were the right sense missing from the dictionary, "leave it" should beat the others."""
    rivals = allowed[..., 1:]
    applies = (batch.positions == 0) & (batch.choices[..., 1] == END)
    return jnp.where(applies, jax.nn.logsumexp(rivals, -1) - rivals[..., 0], 0)


def _visible(positions: Array) -> Array:
    """[B, Q, Q]. An output's tokens stand together, so each sees itself and `position` tokens before it."""
    order = jnp.arange(positions.shape[1])
    behind = order[:, None] - order
    return (behind >= 0) & (behind <= positions[:, :, None])


def _allowed(logits: Array, batch: Batch) -> Array:
    return jnp.where(batch.choices != PAD, jnp.take_along_axis(logits, batch.choices, -1), _IMPOSSIBLE)
