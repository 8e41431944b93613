"""Token-level alignment of a note with its expanded text, and the pairs that explain the difference."""

from alignment.pairs import Pair, extract_pairs, extract_pairs_many
from alignment.paths import Alignments, align_tokens
from alignment.tokens import Tokens, tokenize

__all__ = ["Alignments", "Pair", "Tokens", "align_tokens", "extract_pairs", "extract_pairs_many", "tokenize"]
