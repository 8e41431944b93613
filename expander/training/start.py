"""The model that a run starts from: loaded or random, with fewer layers and other tokens if asked."""

import io
import re
from dataclasses import replace

import msgspec
import numpy as np
from sentencepiece import SentencePieceTrainer

from expander.dictionary.senses import Dictionary
from expander.errors import InputError
from expander.t5.config import T5Config
from expander.t5.model import Model, load_model
from expander.t5.network import random_t5
from expander.t5.vocabulary import END, PAD, UNKNOWN, Vocabulary
from expander.t5.weights import build_network, weights_of
from expander.training.deck import Deck
from expander.training.recipe import BUNDLED, RANDOM, Recipe
from expander.training.tokens import add_short_forms, pair_texts, prune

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
        model = prune(model, recipe.model.vocabulary, deck, dictionary)
    if recipe.model.short_form_pieces:
        model = add_short_forms(model, recipe.model.short_form_pieces, deck)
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


def _random_model(recipe: Recipe, deck: Deck, dictionary: Dictionary) -> Model:
    stored = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([*pair_texts(deck), *(sense.abbreviation for sense in dictionary)]),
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
