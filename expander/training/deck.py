"""One split of a data set, laid out for random access by many processes."""

from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import count
from math import gcd
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import pyarrow.parquet as pq

from expander.dictionary.loading import read_senses
from expander.dictionary.senses import fold
from expander.errors import InputError
from expander.records.note import Note
from expander.substitution.pairs import read_manifest, read_pairs
from expander.training.recipe import Data

_NOTE = msgspec.msgpack.Decoder(Note)


@dataclass(frozen=True)
class Deck:
    """Memory-mapped files, which workers share and which need not fit in memory."""

    folder: Path
    size: int
    """Pairs in an epoch, where one of weight 3 counts three times."""

    def deal(self, seed: int, position: int) -> Iterator[Note]:
        """The pairs from some place on, in an endless run of epochs that each have their own order."""
        notes, ends, order = (
            np.asarray(np.memmap(self.folder / name, dtype, "r"))
            for name, dtype in (("notes", np.uint8), ("ends", np.int64), ("order", np.int64))
        )
        for place in count(position):
            epoch, index = divmod(place, self.size)
            pair = order[index * _stride(seed, epoch, self.size) % self.size]
            yield _NOTE.decode(notes[ends[pair] : ends[pair + 1]].data)


def lay_out(data: Path, split: str, settings: Data, folder: Path) -> Deck:
    """Write a split into a new folder."""
    folder.mkdir()
    favoured = read_senses(Path(settings.favoured_senses))[0] if settings.favoured_senses else []
    senses = {(fold(sense.abbreviation), sense.expansion) for sense in favoured}
    pairs = read_pairs(data, split)
    ends, weights = array("q", [0]), array("d")
    with (folder / "notes").open("wb") as file:
        for note, weight in zip(pairs, _source_weights(data, split, settings.weights), strict=True):
            if senses and any((fold(s.abbreviation), s.expansion) in senses for s in note.expansions):
                weight *= settings.favoured_weight
            weights.append(weight)
            ends.append(ends[-1] + (file.write(msgspec.msgpack.encode(note)) if weight else 0))
    rng = np.random.default_rng(0)
    copies = (np.asarray(weights) + rng.random(len(weights))).astype(np.int64)
    order = rng.permutation(np.repeat(np.arange(len(copies), dtype=np.int64), copies))
    order.tofile(folder / "order")
    (folder / "ends").write_bytes(ends)
    return Deck(folder, len(order))


def check_weights(data: Path, weights: Mapping[str, float]) -> None:
    """Refuse a weight for a source that the data does not have, which is likely a typo."""
    sources = [credit.source for credit in read_manifest(data).credits]
    for pattern in weights:
        if not any(fnmatchcase(source, pattern) for source in sources):
            raise InputError(f"`data.weights` names `{pattern}`, but {data} has no such source")


def _source_weights(data: Path, split: str, weights: Mapping[str, float]) -> Iterator[float]:
    @cache
    def weigh(source: str) -> float:
        return next((weight for pattern, weight in weights.items() if fnmatchcase(source, pattern)), 1.0)

    for shard in read_manifest(data).shards:
        if shard.split == split:
            with pq.ParquetFile(data / shard.name) as file:
                yield from map(weigh, file.read(["source"])[0].to_pylist())


@lru_cache(maxsize=4)
def _stride(seed: int, epoch: int, size: int) -> int:
    """Steps of this length visit every place once, which reorders a shuffled deck without a copy of it."""
    start = Random(f"{seed} {epoch}").randrange(size)
    return next(stride for stride in count(start) if gcd(stride, size) == 1)
