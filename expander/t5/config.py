"""The shape of a T5, under the names that Transformers uses in config.json."""

from typing import Literal

from msgspec import Struct


class T5Config(Struct, frozen=True, kw_only=True):
    vocab_size: int
    d_model: int = 512
    d_kv: int = 64
    d_ff: int = 2048
    num_heads: int = 8
    num_layers: int = 6
    num_decoder_layers: int = 6
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    dropout_rate: float = 0.1
    feed_forward_proj: Literal["relu", "gated-gelu"] = "relu"
    """ReLU in T5 1.0, gated GELU in 1.1."""
    tie_word_embeddings: bool = True
    """T5 1.0 reuses the input embedding for its logits, and scales them down; 1.1 has a second matrix."""
