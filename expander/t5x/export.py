"""A folder that T5X can fine-tune from, and that `load_model` reads back."""

from pathlib import Path

import msgspec

from expander.t5.config import T5Config
from expander.t5.model import T5X_RECORD, Model, Training
from expander.t5.weights import build_network, weights_of
from expander.t5x.checkpoints import write_parameters
from expander.t5x.conversion import to_t5x


def save_t5x(model: Model, folder: Path) -> None:
    """Write checkpoint_0, spiece.model and model.gin into an existing folder."""
    weights = weights_of(build_network(model.config, model.weights))
    checkpoint = write_parameters(to_t5x(model.config, weights), folder)
    (checkpoint / T5X_RECORD).write_bytes(msgspec.json.encode(Training(formats=model.formats)) + b"\n")
    (folder / "spiece.model").write_bytes(model.vocabulary.sentencepiece_model)
    (folder / "model.gin").write_text(_model_gin(model.config))


def _model_gin(config: T5Config) -> str:
    activations = ("relu",) if config.feed_forward_proj == "relu" else ("gelu", "linear")
    return f"""\
# The shape of the checkpoint beside this file. Give it to T5X before the run's gin file.
from __gin__ import dynamic_registration

from t5x.examples.t5 import network

include 't5x/examples/t5/t5_1_0/base.gin'

network.T5Config:
  vocab_size = {config.vocab_size}
  emb_dim = {config.d_model}
  num_heads = {config.num_heads}
  num_encoder_layers = {config.num_layers}
  num_decoder_layers = {config.num_decoder_layers}
  head_dim = {config.d_kv}
  mlp_dim = {config.d_ff}
  mlp_activations = {activations}
  logits_via_embedding = {config.tie_word_embeddings}
"""
