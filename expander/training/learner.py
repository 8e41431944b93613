"""The network and its optimizer on the devices: one compiled step to learn, and one to measure."""

from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array

from expander.t5.model import Format, Model
from expander.t5.network import T5, Pass
from expander.t5.weights import build_network, weights_of
from expander.training.devices import Layout, gather
from expander.training.feed import is_rewrite_step
from expander.training.loss import Tally, compute_logits, compute_loss, dropout, tally
from expander.training.packing import Batch
from expander.training.recipe import Optimizer, Recipe


class State(NamedTuple):
    parameters: Any
    optimizer: Any


def learning_rate(settings: Optimizer, step: int) -> float:
    """A rise, a plateau and a fall."""
    rising = (step + 1) / (settings.warmup_steps + 1)
    falling = (settings.steps - step) / max(1, settings.decay_share * settings.steps)
    return settings.learning_rate * min(1, rising, falling)


class Learner:
    def __init__(self, model: Model, recipe: Recipe, layout: Layout, teacher: Model | None = None) -> None:
        self._model, self._recipe, self._layout = model, recipe, layout
        self._dtype = jnp.dtype(recipe.optimizer.precision)
        self._graph, parameters = self._place(model)
        self._teacher_graph: nnx.GraphDef[T5] | None
        self._teacher: Any
        self._teacher_graph, self._teacher = self._place(teacher) if teacher else (None, None)
        self._taught_formats = teacher.formats if teacher else ()
        self._optimizer = _optimizer(recipe.optimizer)
        outline = State(parameters, jax.eval_shape(self._optimizer.init, parameters))
        shardings = layout.shardings(outline)
        self.state = State(parameters, jax.jit(self._optimizer.init, out_shardings=shardings.optimizer)(parameters))
        self._learn = jax.jit(self._update, donate_argnums=0, out_shardings=(shardings, None))
        self._measure = jax.jit(self._tally, static_argnums=2)

    def learn(self, batch: Batch, step: int) -> Array:
        """Start a step on this host's rows. The result is its mean loss, and reading it waits for the step."""
        rate = learning_rate(self._recipe.optimizer, step)
        kind = Format.REWRITE if is_rewrite_step(step, self._recipe.batches.rewrite_share) else Format.MARKED
        teacher = self._teacher if kind in self._taught_formats else None
        loss: Array
        self.state, loss = self._learn(self.state, teacher, self._layout.spread_rows(batch), step, rate)
        return loss

    def measure(self, batch: Batch, rewrite: bool) -> Tally:
        counts: Tally = self._measure(self.state.parameters, self._layout.spread_rows(batch), rewrite)
        return counts

    def is_finite(self) -> bool:
        return bool(_all_finite(self.state))

    def model(self) -> Model:
        """The weights so far. Every host must call it."""
        return replace(self._model, weights=weights_of(nnx.merge(self._graph, gather(self.state.parameters))))

    def _place(self, model: Model) -> tuple[nnx.GraphDef[T5], Any]:
        # A large network would not fit on one accelerator before it is split.
        with jax.default_device(jax.local_devices(backend="cpu")[0]):
            graph, parameters = nnx.split(build_network(model.config, model.weights))
        return graph, self._layout.spread(nnx.to_pure_dict(parameters))

    def _update(self, state: State, teacher: Any, batch: Batch, step: Array, rate: Array) -> tuple[State, Array]:
        recipe = self._recipe
        key = jax.random.fold_in(jax.random.key(recipe.seed), step)
        taught = None
        if self._teacher_graph is not None and teacher is not None:
            taught = compute_logits(nnx.merge(self._teacher_graph, teacher), batch, Pass(self._dtype))

        def mean_loss(parameters: Any) -> Array:
            run = Pass(self._dtype, dropout(key, recipe.optimizer.dropout))
            logits = compute_logits(nnx.merge(self._graph, parameters), batch, run)
            logits = jax.lax.with_sharding_constraint(logits, self._layout.by_row)
            return compute_loss(logits, batch, recipe.loss, taught) / jnp.sum(batch.segments > 0)

        loss, gradients = jax.value_and_grad(mean_loss)(state.parameters)
        directions, optimizer = self._optimizer.update(gradients, state.optimizer, state.parameters)
        parameters = jax.tree.map(lambda old, direction: old - rate * direction, state.parameters, directions)
        return State(parameters, optimizer), loss

    def _tally(self, parameters: Any, batch: Batch, rewrite: bool) -> Tally:
        logits = compute_logits(nnx.merge(self._graph, parameters), batch, Pass(self._dtype))
        return tally(logits, batch, self._recipe.loss, rewrite)


def _optimizer(settings: Optimizer) -> optax.GradientTransformation:
    """T5's tensors differ in scale a thousandfold, so each moves in proportion to its own."""
    if settings.name == "adafactor":
        scaling = [optax.scale_by_factored_rms(), optax.clip_by_block_rms(1.0)]
    else:
        scaling = [optax.scale_by_adam(b2=0.99, eps=1e-12)]
    return optax.chain(*scaling, optax.scale_by_param_block_rms())


@jax.jit
def _all_finite(tree: Any) -> Array:
    return jnp.all(jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)]))
