"""What every worker knows about the job."""

import gc
import hashlib
import zlib
from dataclasses import dataclass
from functools import lru_cache

from apache_beam.metrics.metric import Metrics
from msgspec import json

from expander.dictionary.senses import Dictionary, Sense
from expander.substitution.long_forms import LongForms
from wsrs_pipeline.recipe import Recipe

COUNTED, DROPPED = "wsrs.counts", "wsrs.dropped"


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    packed_senses: bytes
    """The dictionary travels inside the graph, so workers need no file and cannot see another version."""

    @classmethod
    def of(cls, recipe: Recipe, dictionary: Dictionary) -> "Job":
        return cls(recipe, zlib.compress(json.encode(list(dictionary))))

    @property
    def long_forms(self) -> LongForms:
        return _index(self.packed_senses)

    def digest(self, text: str) -> int:
        """63 bits of the seed and a text: all of the job's randomness starts here."""
        hashed = hashlib.sha256(self.recipe.seed.to_bytes(4) + text.encode())
        return int.from_bytes(hashed.digest()[:8]) >> 1


@lru_cache(maxsize=2)
def _index(packed_senses: bytes) -> LongForms:
    index = LongForms(Dictionary(json.decode(zlib.decompress(packed_senses), type=list[Sense])))
    gc.freeze()  # or the collector spends a tenth of the job going over Beam and the index again and again
    return index


def count(name: str, amount: int = 1) -> None:
    Metrics.counter(COUNTED, name).inc(amount)


def drop(reason: str, amount: int = 1) -> None:
    Metrics.counter(DROPPED, reason).inc(amount)
