"""What the lexicon says of each expanded token, as bits, so that the search looks it up once."""

import numpy as np

from alignment import lexicon
from alignment.compiled import Integers, compiled
from alignment.tokens import INITIAL_MASK, Tokens, tokenize

LEADING, BINDING, CLASSIFIER, INNER_PUNCTUATION, AFTER_BREAK = (1 << bit for bit in range(5))
_FIRST_READER = 5
_READERS = np.array(sorted(map(ord, lexicon.READINGS)))


def _tabulate() -> tuple[Integers, Integers]:
    groups = {
        LEADING: lexicon.LEADING_WORDS,
        BINDING: lexicon.BINDING_WORDS,
        CLASSIFIER: lexicon.CLASSIFIERS,
        INNER_PUNCTUATION: ",-/'()&+%.",
    }
    for place, reader in enumerate(_READERS.tolist()):
        groups[1 << (_FIRST_READER + place)] = lexicon.READINGS[chr(reader)]
    tokens = tokenize(list(groups.values()))
    keys, places = np.unique(tokens.keys, return_inverse=True)
    bits = np.zeros(len(keys), np.int64)
    np.bitwise_or.at(bits, places, np.repeat(np.array(list(groups), np.int64), np.diff(tokens.bounds)))
    return keys, bits


_KEYS, _BITS = _tabulate()


@compiled
def reading_bit(character: int) -> int:
    """The trait of the words that `character` stands for, or 0 if there are none."""
    place = int(np.searchsorted(_READERS, character))
    return 1 << (_FIRST_READER + place) if place < len(_READERS) and _READERS[place] == character else 0


@compiled
def find_traits(tokens: Tokens) -> Integers:
    characters, keys, _, starts, ends, _ = tokens
    traits = np.zeros(len(keys), np.int64)
    for token, place in enumerate(np.searchsorted(_KEYS, keys)):
        if place < len(_KEYS) and _KEYS[place] == keys[token]:
            traits[token] = _BITS[place]
    for token in range(1, len(keys)):
        # The dot of "E. coli" ends no sentence.
        if keys[token - 1] & INITIAL_MASK == ord(".") and token > 1 and ends[token - 2] - starts[token - 2] > 2:
            traits[token] |= AFTER_BREAK
        for position in range(ends[token - 1], starts[token]):
            if characters[position] == ord("\n") or characters[position] == ord("\r"):
                traits[token] |= AFTER_BREAK
    return traits
