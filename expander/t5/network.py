"""T5 1.0 and 1.1 (Raffel et al. 2020), for training and for every kind of decoding.

Shapes: B rows, T input tokens a row, Q decoder tokens a row, P cached decoder tokens a row,
D model width, H heads, K head width, V vocabulary.

A row packs several texts, told apart by a segment number; 0 is padding. The decoder takes no causal order
for granted: the caller says which tokens each one sees, so a row can hold a whole tree of hypotheses.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array
from jax.typing import DTypeLike

from expander.t5.config import T5Config
from expander.t5.products import product

_HIDDEN = -1e9
_WEIGHT_LEVELS = 1 << 16  # float32 holds a sum of 256 such weights exactly
Initializer = Callable[[tuple[int, ...], float], Array]
"""Gives a parameter of some shape, where fresh values would have some standard deviation."""


class KeyValues(NamedTuple):
    keys: Array  # [B, H, length, K]
    values: Array  # [B, H, length, K]


class Memory(NamedTuple):
    """The encoder's output, as each decoder layer reads it."""

    layers: list[KeyValues]
    segments: Array  # [B, T]


class Targets(NamedTuple):
    """Tokens for the decoder."""

    tokens: Array  # [B, Q]
    segments: Array  # [B, Q]: the input text that each one reads
    positions: Array  # [B, Q]: how many tokens precede it in its own output
    visible: Array  # [B, Q, Q], or [B, Q, P] with a cache: those tokens, and itself


class Cache(NamedTuple):
    """The decoder tokens seen so far."""

    layers: list[KeyValues]
    positions: Array  # [B, P]


class Pass(NamedTuple):
    """How one forward pass computes. Only matrix operands take `dtype`; sums stay float32."""

    dtype: DTypeLike = jnp.float32
    dropout: Callable[[Array], Array] = lambda x: x
    exact_sums: bool = False
    """Round attention weights to whole numbers, whose sum does not depend on where in its row a text lies.

    Narrow operands would magnify a difference in the last bit into one of confidence. It has no gradient.
    """


class Linear(nnx.Module):
    def __init__(self, inputs: int, outputs: int, init: Initializer, gain: float = 1.0) -> None:
        self.kernel = nnx.Param(init((inputs, outputs), gain * inputs**-0.5))

    def __call__(self, x: Array, run: Pass) -> Array:
        return product(x, self.kernel.get_value(), run.dtype)


class Norm(nnx.Module):
    def __init__(self, config: T5Config, init: Initializer) -> None:
        self.scale = nnx.Param(init((config.d_model,), 0.0))
        self.epsilon = config.layer_norm_epsilon

    def __call__(self, x: Array) -> Array:
        return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + self.epsilon) * self.scale[...]


class Attention(nnx.Module):
    def __init__(self, config: T5Config, init: Initializer) -> None:
        self.heads = config.num_heads
        inner = config.num_heads * config.d_kv
        self.norm = Norm(config, init)
        # T5 does not divide its scores by sqrt(K); it starts its queries that much smaller instead.
        self.q = Linear(config.d_model, inner, init, gain=config.d_kv**-0.5)
        self.k = Linear(config.d_model, inner, init)
        self.v = Linear(config.d_model, inner, init)
        self.o = Linear(inner, config.d_model, init)

    def key_values(self, x: Array, run: Pass) -> KeyValues:
        return KeyValues(self._split(self.k(x, run)), self._split(self.v(x, run)))

    def __call__(self, x: Array, source: KeyValues, bias: Array, run: Pass) -> Array:
        scores = jnp.einsum("bhqk,bhtk->bhqt", self._split(self.q(x, run)), source.keys) + bias
        # A softmax, but divided after the mixing, where there are fewer numbers.
        weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
        if run.exact_sums:
            weights = jnp.round(weights * _WEIGHT_LEVELS)
        mixed = jnp.einsum("bhqt,bhtk->bhqk", run.dropout(weights), source.values) / weights.sum(-1, keepdims=True)
        return run.dropout(self.o(mixed.swapaxes(1, 2).reshape(*x.shape[:2], -1), run))

    def _split(self, x: Array) -> Array:
        return x.reshape(*x.shape[:2], self.heads, -1).swapaxes(1, 2)


class FeedForward(nnx.Module):
    def __init__(self, config: T5Config, init: Initializer) -> None:
        self.norm = Norm(config, init)
        gated = config.feed_forward_proj == "gated-gelu"
        self.gate = Linear(config.d_model, config.d_ff, init) if gated else None
        self.wi = Linear(config.d_model, config.d_ff, init)
        self.wo = Linear(config.d_ff, config.d_model, init)

    def __call__(self, x: Array, run: Pass) -> Array:
        x = self.norm(x)
        inner = self.wi(x, run)
        inner = jax.nn.relu(inner) if self.gate is None else jax.nn.gelu(self.gate(x, run)) * inner
        return run.dropout(self.wo(run.dropout(inner), run))


class RelativeBias(nnx.Module):
    """A learned score for each head and distance: exact for near tokens, in widening buckets beyond."""

    def __init__(self, config: T5Config, init: Initializer, *, both_ways: bool) -> None:
        shape = (config.relative_attention_num_buckets, config.num_heads)
        self.table = nnx.Param(init(shape, config.d_model**-0.5))
        self.reach = config.relative_attention_max_distance
        self.both_ways = both_ways

    def __call__(self, ahead: Array) -> Array:
        """[B, Q, T] of key position less query position, to [B, H, Q, T]."""
        by_distance = self.table[...][self._buckets()].T
        return by_distance[:, jnp.clip(ahead, -self.reach, self.reach) + self.reach].swapaxes(0, 1)

    def _buckets(self) -> np.ndarray:
        ahead = np.arange(-self.reach, self.reach + 1)
        count = self.table.shape[0] // (2 if self.both_ways else 1)
        distance = np.abs(ahead) if self.both_ways else np.maximum(-ahead, 0)
        exact = count // 2
        ratio = np.log(np.maximum(distance, exact).astype(np.float32) / exact) / np.float32(np.log(self.reach / exact))
        far = np.minimum(exact + (ratio * (count - exact)).astype(int), count - 1)
        buckets: np.ndarray = np.where(distance < exact, distance, far) + count * (self.both_ways & (ahead > 0))
        return buckets


class EncoderLayer(nnx.Module):
    def __init__(self, config: T5Config, init: Initializer) -> None:
        self.attention = Attention(config, init)
        self.feed_forward = FeedForward(config, init)


class DecoderLayer(EncoderLayer):
    def __init__(self, config: T5Config, init: Initializer) -> None:
        super().__init__(config, init)
        self.cross_attention = Attention(config, init)


class T5(nnx.Module):
    def __init__(self, config: T5Config, init: Initializer) -> None:
        self.config = config
        self.embedding = nnx.Param(init((config.vocab_size, config.d_model), 1.0))
        self.encoder_bias = RelativeBias(config, init, both_ways=True)
        self.encoder = nnx.List(EncoderLayer(config, init) for _ in range(config.num_layers))
        self.encoder_norm = Norm(config, init)
        self.decoder_bias = RelativeBias(config, init, both_ways=False)
        self.decoder = nnx.List(DecoderLayer(config, init) for _ in range(config.num_decoder_layers))
        self.decoder_norm = Norm(config, init)
        if not config.tie_word_embeddings:
            self.head = nnx.Param(init((config.vocab_size, config.d_model), config.d_model**-0.5))

    def encode(self, tokens: Array, segments: Array, run: Pass) -> Memory:
        """[B, T] tokens to what the decoder attends to."""
        order = jnp.arange(tokens.shape[1])
        bias = self.encoder_bias((order - order[:, None])[None]) + _same_text(segments, segments)
        x = self._embed(tokens, run)
        for layer in self.encoder:
            normed = layer.attention.norm(x)
            x += layer.attention(normed, layer.attention.key_values(normed, run), bias, run)
            x += layer.feed_forward(x, run)
        x = run.dropout(self.encoder_norm(x))
        return Memory([layer.cross_attention.key_values(x, run) for layer in self.decoder], segments)

    def decode(
        self,
        targets: Targets,
        memory: Memory,
        run: Pass,
        cache: Cache | None = None,
        slots: Array | None = None,
    ) -> tuple[Array, Cache]:
        """[B, Q, D] states, each predicting the next token. With a cache, `slots` [B, Q] says where they go."""
        rows = jnp.arange(len(targets.tokens))[:, None]
        positions = targets.positions if cache is None else cache.positions.at[rows, slots].set(targets.positions)
        bias = self.decoder_bias(positions[:, None] - targets.positions[:, :, None])
        bias = jnp.where(targets.visible[:, None], bias, _HIDDEN)
        cross_bias = _same_text(targets.segments, memory.segments)
        x = self._embed(targets.tokens, run)
        seen = []
        for index, layer in enumerate(self.decoder):
            normed = layer.attention.norm(x)
            own = layer.attention.key_values(normed, run)
            if cache is not None:
                pairs = zip(cache.layers[index], own, strict=True)
                own = KeyValues(*(old.at[rows, :, slots].set(new.swapaxes(1, 2)) for old, new in pairs))
            seen.append(own)
            x += layer.attention(normed, own, bias, run)
            x += layer.cross_attention(layer.cross_attention.norm(x), memory.layers[index], cross_bias, run)
            x += layer.feed_forward(x, run)
        scale = self.config.d_model**-0.5 if self.config.tie_word_embeddings else 1.0
        return run.dropout(self.decoder_norm(x)) * scale, Cache(seen, positions)

    def empty_cache(self, rows: int, size: int) -> Cache:
        shape = (rows, self.config.num_heads, size, self.config.d_kv)
        layers = [KeyValues(jnp.zeros(shape), jnp.zeros(shape)) for _ in self.decoder]
        return Cache(layers, jnp.zeros((rows, size), jnp.int32))

    @property
    def output_embedding(self) -> Array:
        """[V, D]. A token's logit is its row times a decoder state."""
        return self.embedding[...] if self.config.tie_word_embeddings else self.head[...]

    def logits(self, states: Array, run: Pass) -> Array:
        return product(states, self.output_embedding, run.dtype, axis=1)

    def _embed(self, tokens: Array, run: Pass) -> Array:
        return run.dropout(self.embedding[...][tokens].astype(jnp.float32))


def random_t5(config: T5Config, seed: int) -> T5:
    """An untrained network."""
    generator = np.random.default_rng(seed)

    def init(shape: tuple[int, ...], deviation: float) -> Array:
        return jnp.asarray(generator.normal(0, deviation, shape) if deviation else np.ones(shape), jnp.float32)

    return T5(config, init)


def _same_text(queries: Array, keys: Array) -> Array:
    return jnp.where(queries[:, None, :, None] == keys[:, None, None, :], 0.0, _HIDDEN)
