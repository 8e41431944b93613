"""Between the names and layouts of T5X and those of Transformers."""

import re
from collections.abc import Iterator

import numpy as np
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from expander.errors import InputError
from expander.t5.config import T5Config
from expander.t5.vocabulary import Vocabulary
from expander.t5.weights import Weights
from expander.t5x.checkpoints import Parameters

_EMBEDDING = "token_embedder.embedding"
_HEAD = "decoder.logits_dense.kernel"
_PROJECTIONS = {"query": "q", "key": "k", "value": "v", "out": "o"}
_MLP = ("pre_mlp_layer_norm", "mlp", "DenseReluDense")
_SUBLAYERS = {  # in order: T5X's norm, T5X's module, Transformers' module
    "encoder": [("pre_attention_layer_norm", "attention", "SelfAttention"), _MLP],
    "decoder": [
        ("pre_self_attention_layer_norm", "self_attention", "SelfAttention"),
        ("pre_cross_attention_layer_norm", "encoder_decoder_attention", "EncDecAttention"),
        _MLP,
    ],
}


def from_t5x(parameters: Parameters) -> tuple[T5Config, Weights]:
    """A checkpoint holds no configuration, so the shape is read from the arrays."""
    config = _shape_of(parameters)
    names = dict(_names(config))
    if missing := names.keys() - parameters.keys():
        raise _not_stock(f"it lacks {min(missing)}")
    if unknown := parameters.keys() - names.keys():
        raise _not_stock(f"it also has {min(unknown)}")
    return config, {theirs: _reoriented(name, parameters[name]) for name, theirs in names.items()}


def to_t5x(config: T5Config, weights: Weights) -> Parameters:
    """Float weights under T5X's names."""
    stock = T5Config(vocab_size=config.vocab_size)
    for fixed in ("relative_attention_num_buckets", "relative_attention_max_distance", "layer_norm_epsilon"):
        if getattr(config, fixed) != getattr(stock, fixed):
            raise InputError(f"T5X fixes {fixed} at {getattr(stock, fixed)}; this model has {getattr(config, fixed)}")
    return {name: _reoriented(name, weights[theirs]) for name, theirs in _names(config)}


def without_sentinels(vocabulary: Vocabulary) -> Vocabulary:
    """T5X's usual SentencePiece model ends with the sentinels as pieces; `Vocabulary` adds them itself."""
    model = ModelProto.FromString(vocabulary.sentencepiece_model)
    while model.pieces[-1].piece.startswith("▁<extra_id_"):
        del model.pieces[-1]
    return vocabulary if len(model.pieces) == vocabulary.piece_count else Vocabulary(model.SerializeToString())


def _shape_of(parameters: Parameters) -> T5Config:
    def shape(name: str) -> tuple[int, ...]:
        if name not in parameters or parameters[name].ndim != 2 or not parameters[name].size:
            raise _not_stock(f"it lacks the matrix {name}")
        return parameters[name].shape

    def depth(stack: str) -> int:
        return len({match[0] for name in parameters if (match := re.match(rf"{stack}\.layers_\d+", name))})

    vocab_size, d_model = shape(_EMBEDDING)
    heads, buckets = shape("encoder.relpos_bias.rel_embedding")
    return T5Config(
        vocab_size=vocab_size,
        d_model=d_model,
        d_kv=shape("encoder.layers_0.attention.query.kernel")[1] // heads,
        d_ff=shape("encoder.layers_0.mlp.wo.kernel")[0],
        num_heads=heads,
        num_layers=depth("encoder"),
        num_decoder_layers=depth("decoder"),
        relative_attention_num_buckets=buckets,
        feed_forward_proj="gated-gelu" if "encoder.layers_0.mlp.wi_0.kernel" in parameters else "relu",
        tie_word_embeddings=_HEAD not in parameters,
    )


def _names(config: T5Config) -> Iterator[tuple[str, str]]:
    """Each array's name in T5X and in Transformers."""
    yield _EMBEDDING, "shared.weight"
    if not config.tie_word_embeddings:
        yield _HEAD, "lm_head.weight"
    mlp = ("wi", "wo") if config.feed_forward_proj == "relu" else ("wi_0", "wi_1", "wo")
    for stack, depth in (("encoder", config.num_layers), ("decoder", config.num_decoder_layers)):
        yield f"{stack}.{stack}_norm.scale", f"{stack}.final_layer_norm.weight"
        bias = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        yield f"{stack}.relpos_bias.rel_embedding", bias
        for layer in range(depth):
            for order, (norm, module, their_module) in enumerate(_SUBLAYERS[stack]):
                prefix, their_prefix = f"{stack}.layers_{layer}", f"{stack}.block.{layer}.layer.{order}"
                yield f"{prefix}.{norm}.scale", f"{their_prefix}.layer_norm.weight"
                for matrix in mlp if module == "mlp" else _PROJECTIONS:
                    their_matrix = _PROJECTIONS.get(matrix, matrix)
                    yield f"{prefix}.{module}.{matrix}.kernel", f"{their_prefix}.{their_module}.{their_matrix}.weight"


def _reoriented(name: str, array: np.ndarray) -> np.ndarray:
    """The two libraries hold every matrix but the embedding the opposite way round."""
    return array if name == _EMBEDDING else np.ascontiguousarray(array.T)


def _not_stock(cause: str) -> InputError:
    return InputError(f"the checkpoint is not of T5X's stock T5 network: {cause}")
