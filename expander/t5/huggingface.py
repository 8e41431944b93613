"""A folder that stock Transformers loads, tokenizer included."""

import base64
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from expander.errors import InputError
from expander.t5.model import Model, save_model
from expander.t5.vocabulary import END, PAD, SENTINELS, UNKNOWN, Vocabulary
from expander.t5.weights import build_network, weights_of

_SPECIAL_TOKENS = {"pad_token": PAD, "eos_token": END, "unk_token": UNKNOWN}
_LONGEST_OUTPUT = 512  # left to itself, Transformers would end a rewrite after 20 tokens


def save_huggingface(model: Model, folder: Path) -> None:
    """Write float32 weights, the tokenizer and settings for generation into an existing folder."""
    vocabulary = model.vocabulary
    files = {
        # With this, Transformers needs no SentencePiece.
        "tokenizer.json": _tokenizer(vocabulary),
        "tokenizer_config.json": {
            "tokenizer_class": "T5Tokenizer",
            "extra_ids": SENTINELS,
            "clean_up_tokenization_spaces": False,
            **{role: vocabulary.pieces.id_to_piece(token) for role, token in _SPECIAL_TOKENS.items()},
        },
        "generation_config.json": {
            "decoder_start_token_id": PAD,
            "pad_token_id": PAD,
            "eos_token_id": END,
            "max_length": _LONGEST_OUTPUT,
        },
    }
    save_model(replace(model, weights=weights_of(build_network(model.config, model.weights))), folder)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content, indent=2) + "\n")


def _tokenizer(vocabulary: Vocabulary) -> dict[str, Any]:
    """The vocabulary in the format of the `tokenizers` library."""
    model = ModelProto.FromString(vocabulary.sentencepiece_model)
    if model.trainer_spec.model_type != TrainerSpec.UNIGRAM or model.trainer_spec.byte_fallback:
        raise InputError("Transformers' T5 tokenizer takes only a unigram vocabulary without byte fallback")
    pieces = [(piece.piece, piece.score) for piece in model.pieces]
    pieces += [(f"<extra_id_{number}>", 0.0) for number in reversed(range(SENTINELS))]
    special = [*_SPECIAL_TOKENS.values(), *range(vocabulary.piece_count, len(vocabulary))]
    as_written = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    charsmap = base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    end = pieces[END][0]

    def ended(text: str) -> list[dict[str, Any]]:
        return [{"Sequence": {"id": text, "type_id": 0}}, {"SpecialToken": {"id": end, "type_id": 0}}]

    return {
        "version": "1.0",
        "added_tokens": [
            {"id": token, "content": pieces[token][0], "special": True, **as_written} for token in special
        ],
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": charsmap} if charsmap else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace]},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": ended("A"),
            "pair": ended("A") + ended("B"),
            "special_tokens": {end: {"id": end, "ids": [END], "tokens": [end]}},
        },
        "decoder": metaspace,
        "model": {"type": "Unigram", "unk_id": UNKNOWN, "vocab": pieces, "byte_fallback": False},
    }
