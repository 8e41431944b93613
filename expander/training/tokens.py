"""Fitting a model's vocabulary to the pairs: dropping pieces that they never use, and adding their short forms."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import msgspec
import numpy as np
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from expander.dictionary.senses import Dictionary
from expander.records.note import Note
from expander.records.splice import splice
from expander.t5.model import Model
from expander.t5.vocabulary import END, PAD, UNKNOWN, Vocabulary
from expander.training.deck import Deck

_SAMPLED_PAIRS = 300_000
_PUNCTUATION = re.compile(r"[^\w\s]+")
_LOWER_CASE_SHARE = 0.3  # of short forms, in notes that are typed so or all in capitals


def pair_texts(deck: Deck) -> Iterator[str]:
    return (splice(note).expanded_text.lower() for note in _sample(deck))


def prune(model: Model, most: int, deck: Deck, dictionary: Dictionary) -> Model:
    """Keep single characters, so that any word can still be spelt; then the dictionary's pieces; then by count."""
    vocabulary = model.vocabulary
    counts = Counter(token for text in pair_texts(deck) for token in vocabulary.encode(text))
    listed = {token for text in _dictionary_texts(dictionary) for token in vocabulary.encode(text)}
    needed = {PAD, END, UNKNOWN} | {
        token for token in range(vocabulary.piece_count) if len(vocabulary.pieces.id_to_piece(token)) == 1
    }
    ranked = sorted(
        needed | listed | set(counts),
        key=lambda token: (token not in needed, token not in listed, -counts[token], token),
    )
    kept = sorted(ranked[: max(most, len(needed))])
    pieces = [(vocabulary.pieces.id_to_piece(token), vocabulary.pieces.get_score(token)) for token in kept]
    return _with_pieces(model, pieces, lambda matrix: matrix[kept])


def add_short_forms(model: Model, count: int, deck: Deck) -> Model:
    """Give a piece each to the short forms that cost the most tokens: T5 spells "pt" in three.

    A new piece scores just above the pieces that it joins, so all other words are cut where they were.
    """
    vocabulary, saved = model.vocabulary, Counter[tuple[int, ...]]()
    for word, times in _shorthand_words(deck).items():
        tokens = tuple(vocabulary.encode(word))
        spelling = "".join(vocabulary.pieces.id_to_piece(list(tokens)))
        # SentencePiece gives a piece that it lacks the id UNKNOWN.
        if UNKNOWN not in tokens and spelling.count("▁") == 1 and vocabulary.pieces.piece_to_id(spelling) == UNKNOWN:
            saved[tokens] += round(times * (len(tokens) - 1))
    old = [[token] for token in range(vocabulary.piece_count)]
    new = [list(tokens) for tokens, _ in saved.most_common(count)]
    spell, score = vocabulary.pieces.id_to_piece, vocabulary.pieces.get_score
    pieces = [("".join(spell(parts)), sum(score(parts)) + 0.01 * (len(parts) - 1)) for parts in old + new]

    def embed(matrix: np.ndarray) -> np.ndarray:
        # A plain mean of nearly unrelated rows would be much shorter than they are.
        return np.stack([matrix[parts].sum(0) / len(parts) ** 0.5 for parts in old + new])

    return _with_pieces(model, pieces, embed)


def _with_pieces(model: Model, pieces: list[tuple[str, float]], embed: Callable[[np.ndarray], np.ndarray]) -> Model:
    """`embed` makes the pieces' rows from an old embedding. The sentinels keep theirs."""
    proto = ModelProto.FromString(model.vocabulary.sentencepiece_model)
    kinds = {piece.piece: piece.type for piece in proto.pieces}
    proto.ClearField("pieces")
    proto.ClearField("self_test_data")
    for piece, score in pieces:
        proto.pieces.add(piece=piece, score=score, type=kinds.get(piece, ModelProto.SentencePiece.NORMAL))
    proto.trainer_spec.vocab_size = len(pieces)
    vocabulary = Vocabulary(proto.SerializeToString())
    sentinels = slice(model.vocabulary.piece_count, len(model.vocabulary))
    by_token = {
        name: np.concatenate([embed(model.weights[name]), model.weights[name][sentinels]])
        for name in ("shared.weight", "lm_head.weight")
        if name in model.weights
    }
    config = msgspec.structs.replace(model.config, vocab_size=len(vocabulary))
    return replace(model, config=config, weights=model.weights | by_token, vocabulary=vocabulary)


def _sample(deck: Deck) -> Iterator[Note]:
    return islice(deck.deal(0, 0), min(deck.size, _SAMPLED_PAIRS))


def _shorthand_words(deck: Deck) -> dict[str, float]:
    """How often each short form stands in the pairs, and the punctuation after one, which is read as a word too."""
    counts: defaultdict[str, float] = defaultdict(float)
    for note in _sample(deck):
        for span in note.expansions:
            counts[span.abbreviation] += 1 - _LOWER_CASE_SHARE
            counts[span.abbreviation.lower()] += _LOWER_CASE_SHARE
            if punctuation := _PUNCTUATION.match(note.text, span.end):
                counts[punctuation[0]] += 1
    return counts


def _dictionary_texts(dictionary: Dictionary) -> Iterator[str]:
    for sense in dictionary:
        short = sense.abbreviation
        yield f"{short} {short.lower()} {short.upper()} {short.capitalize()} {sense.expansion.lower()}"
