"""Cutting texts into tokens: runs of letters, runs of digits, and single other characters."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from alignment.compiled import Bytes, Integers, compiled

SPACE, LETTERS, DIGITS, SYMBOL = range(4)
INITIAL_BITS = 21
INITIAL_MASK = (1 << INITIAL_BITS) - 1
_HASH_MASK = (1 << 42) - 1
_LOOK_ALIKES = {"µ": "m", "μ": "m", "’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "‐": "-", "‑": "-"}


class Tokens(NamedTuple):
    """A batch of texts, joined by line breaks."""

    characters: NDArray[np.uint32]
    """The joined text, code point for code point, without case or accents."""
    keys: Integers
    """A hash of each token, with its first character in the low `INITIAL_BITS`."""
    kinds: Bytes
    starts: Integers
    ends: Integers
    bounds: Integers
    """Text `n` has the tokens `bounds[n]:bounds[n + 1]`."""


def tokenize(texts: Sequence[str]) -> Tokens:
    """
    >>> tokenize(["400mg p.o.", "SOB"]).starts.tolist()
    [0, 3, 6, 7, 8, 9, 11]
    """
    written = np.frombuffer("\n".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    folded = _ASCII.take(written, axis=0, mode="clip")
    beyond_ascii = np.flatnonzero(written >= len(_ASCII))
    if len(beyond_ascii):
        distinct, places = np.unique(written[beyond_ascii], return_inverse=True)
        folded[beyond_ascii] = np.array([_fold(chr(code)) for code in distinct.tolist()])[places]
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    characters, keys, kinds, starts, ends = _cut(folded)
    return Tokens(characters, keys, kinds, starts, ends, starts.searchsorted(offsets))


def _fold(character: str) -> tuple[int, int]:
    """The character as it is compared, and its kind."""
    decomposed = unicodedata.normalize("NFKD", _LOOK_ALIKES.get(character, character))
    plain = decomposed.lower()[0] if all(map(unicodedata.combining, decomposed[1:])) else character
    if plain.isspace() or unicodedata.category(plain) == "Cf":
        return ord(plain), SPACE
    if plain.isalpha() or unicodedata.combining(plain):
        return ord(plain), LETTERS
    return ord(plain), DIGITS if plain.isdigit() else SYMBOL


_ASCII = np.array([_fold(chr(code)) for code in range(128)], np.uint32)


@compiled
def _cut(folded: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Integers, Bytes, Integers, Integers]:
    size = len(folded)
    characters = np.empty(size, np.uint32)
    keys, starts, ends = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    kinds = np.empty(size, np.uint8)
    token, previous, digest = -1, SPACE, 0
    for position in range(size):
        character, kind = int(folded[position, 0]), int(folded[position, 1])
        characters[position] = character
        if kind != SPACE:
            if kind != previous or kind == SYMBOL:
                token += 1
                starts[token], kinds[token], digest = position, kind, 0
            digest = (digest * 1_000_003 + character) & _HASH_MASK
            keys[token] = digest << INITIAL_BITS | int(characters[starts[token]])
            ends[token] = position + 1
        previous = kind
    count = token + 1
    return characters, keys[:count].copy(), kinds[:count].copy(), starts[:count].copy(), ends[:count].copy()
