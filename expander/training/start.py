"""The model that a run starts from: loaded or random, with fewer layers and tokens if asked."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import msgspec
import numpy as np
from sentencepiece import SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from expander.dictionary.senses import Dictionary
from expander.errors import InputError
from expander.records.splice import splice
from expander.t5.config import T5Config
from expander.t5.model import Model, load_model
from expander.t5.network import random_t5
from expander.t5.vocabulary import END, PAD, UNKNOWN, Vocabulary
from expander.t5.weights import build_network, weights_of
from expander.training.deck import Deck
from expander.training.recipe import BUNDLED, RANDOM, Recipe

_SAMPLED_PAIRS = 300_000
_RANDOM_VOCABULARY = 1000
_DEPTH = {"encoder": "num_layers", "decoder": "num_decoder_layers"}


def load_start(recipe: Recipe, deck: Deck, dictionary: Dictionary) -> Model:
    """The model that the recipe names, as it is."""
    if recipe.model.start == RANDOM:
        return _random_model(recipe, deck, dictionary)
    return load_model(None if recipe.model.start == BUNDLED else recipe.model.start)


def trim(model: Model, recipe: Recipe, deck: Deck, dictionary: Dictionary) -> Model:
    """The model at the size that the recipe asks for, in float32."""
    model = replace(model, weights=weights_of(build_network(model.config, model.weights)))
    for stack, layers in (("encoder", recipe.model.encoder_layers), ("decoder", recipe.model.decoder_layers)):
        if layers:
            model = _cut(model, stack, layers)
    if recipe.model.vocabulary and recipe.model.vocabulary < model.vocabulary.piece_count:
        model = _prune(model, _useful_pieces(model.vocabulary, recipe.model.vocabulary, deck, dictionary))
    return model


def _cut(model: Model, stack: str, layers: int) -> Model:
    """Keep evenly spaced layers of the encoder or the decoder, the first and the last among them."""
    had = getattr(model.config, _DEPTH[stack])
    if layers > had:
        raise InputError(f"`model.{stack}_layers` is {layers}, but {model.name} has only {had}")
    places = {int(old): new for new, old in enumerate(np.linspace(0, had - 1, layers).round())}
    weights = {}
    for name, array in model.weights.items():
        block = re.match(rf"{stack}\.block\.(\d+)\.", name)
        if block is None:
            weights[name] = array
        elif int(block[1]) in places:
            weights[f"{stack}.block.{places[int(block[1])]}.{name[block.end() :]}"] = array
    return replace(model, weights=weights, config=msgspec.structs.replace(model.config, **{_DEPTH[stack]: layers}))


def _useful_pieces(vocabulary: Vocabulary, most: int, deck: Deck, dictionary: Dictionary) -> list[int]:
    """Single characters, so that any word can still be spelt; then the dictionary's pieces; then by count."""
    counts = Counter(token for text in _pair_texts(deck) for token in vocabulary.encode(text))
    listed = {token for text in _dictionary_texts(dictionary) for token in vocabulary.encode(text)}
    needed = {PAD, END, UNKNOWN} | {
        token for token in range(vocabulary.piece_count) if len(vocabulary.pieces.id_to_piece(token)) == 1
    }
    ranked = sorted(
        needed | listed | set(counts),
        key=lambda token: (token not in needed, token not in listed, -counts[token], token),
    )
    return sorted(ranked[: max(most, len(needed))])


def _prune(model: Model, kept: list[int]) -> Model:
    proto = ModelProto.FromString(model.vocabulary.sentencepiece_model)
    pieces = [proto.pieces[token] for token in kept]
    proto.ClearField("pieces")
    proto.ClearField("self_test_data")
    proto.pieces.extend(pieces)
    proto.trainer_spec.vocab_size = len(kept)
    rows = [*kept, *range(model.vocabulary.piece_count, len(model.vocabulary))]
    by_token = {
        name: model.weights[name][rows] for name in ("shared.weight", "lm_head.weight") if name in model.weights
    }
    return replace(
        model,
        config=msgspec.structs.replace(model.config, vocab_size=len(rows)),
        weights=model.weights | by_token,
        vocabulary=Vocabulary(proto.SerializeToString()),
    )


def _random_model(recipe: Recipe, deck: Deck, dictionary: Dictionary) -> Model:
    stored = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([*_pair_texts(deck), *(sense.abbreviation for sense in dictionary)]),
        model_writer=stored,
        vocab_size=recipe.model.vocabulary or _RANDOM_VOCABULARY,
        hard_vocab_limit=False,
        pad_id=PAD,
        eos_id=END,
        unk_id=UNKNOWN,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    vocabulary, shape = Vocabulary(stored.getvalue()), recipe.model.shape
    config = T5Config(
        vocab_size=len(vocabulary),
        d_model=shape.width,
        d_kv=max(1, shape.width // shape.heads),
        d_ff=4 * shape.width,
        num_heads=shape.heads,
        num_layers=shape.layers,
        num_decoder_layers=shape.layers,
    )
    return Model(RANDOM, config, weights_of(random_t5(config, recipe.seed)), vocabulary, ())


def _pair_texts(deck: Deck) -> Iterator[str]:
    for note in islice(deck.deal(0, 0), min(deck.size, _SAMPLED_PAIRS)):
        yield splice(note).expanded_text.lower()


def _dictionary_texts(dictionary: Dictionary) -> Iterator[str]:
    for sense in dictionary:
        short = sense.abbreviation
        yield f"{short} {short.lower()} {short.upper()} {short.capitalize()} {sense.expansion.lower()}"
