"""A stored data set of pairs: Parquet shards, and a manifest that is written last.

A span is one of three things: an abbreviation with its expansion, letters to leave alone (`LEAVE`),
or shorthand that was already in the source and whose meaning nobody knows (`optional`).
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct

from expander.errors import InputError
from expander.records.note import Expansion, Note

FORMAT_VERSION = 1
MANIFEST_NAME = "manifest.json"
TRAIN, VALIDATION, TEST = "train", "validation", "test"

_SPAN = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("abbreviation", pa.string()),
        ("expansion", pa.string()),
        ("optional", pa.bool_()),
    ]
)
SCHEMA = pa.schema(
    [
        ("original_snippet", pa.string()),
        ("abbreviated_snippet", pa.string()),
        ("expansions", pa.list_(_SPAN)),  # offsets are code points into abbreviated_snippet
        ("source", pa.string()),
    ]
)


class Pair(Struct, frozen=True):
    """One row: a snippet as it was written, and its shorthand with spans."""

    original: str
    abbreviated: Note
    source: str = ""

    def row(self) -> dict[str, Any]:
        return dict(to_table([self]).to_pylist()[0])


class Shard(Struct, frozen=True):
    name: str
    split: str
    pairs: int


class Credit(Struct, frozen=True):
    """Whose text a source is, for a model card."""

    source: str
    title: str = ""
    creators: str = ""
    licence: str = ""
    licence_confirmed: bool = False
    origin: str = ""


class Manifest(Struct, frozen=True, kw_only=True):
    """What a finished data set holds and how it was made."""

    format_version: int = FORMAT_VERSION
    dictionary_digest: str
    shards: tuple[Shard, ...]
    recipe: dict[str, Any] = {}
    credits: tuple[Credit, ...] = ()
    counts: dict[str, int] = {}
    dropped: dict[str, int] = {}
    """How many records, documents or snippets were left out, by reason."""

    def size(self, split: str | None = None) -> int:
        return sum(shard.pairs for shard in self.shards if split in (None, shard.split))

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


class _Versioned(Struct):
    format_version: int


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    if not path.is_file():
        raise InputError(f"{folder} has no {MANIFEST_NAME}: it is not a data set, or its job did not finish")
    try:
        version = msgspec.json.decode(path.read_bytes(), type=_Versioned).format_version
        if version != FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}")
        return msgspec.json.decode(path.read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_pairs(folder: Path, split: str | None = None) -> Iterator[Note]:
    """The abbreviated snippets of one split, or of all. Every shard is checked before the first is read."""
    shards = [shard for shard in read_manifest(folder).shards if split in (None, shard.split)]
    for shard in shards:
        _check(folder / shard.name, shard)
    return (note for shard in shards for note in _read_shard(folder / shard.name))


def to_table(pairs: Sequence[Pair]) -> pa.Table:
    """The pairs' rows, built by column, which is twice as fast."""
    spans = [span for pair in pairs for span in pair.abbreviated.expansions]
    offsets = list(accumulate((len(pair.abbreviated.expansions) for pair in pairs), initial=0))
    fields = [pa.array(list(map(attrgetter(field.name), spans)), field.type) for field in _SPAN]
    columns = {
        "original_snippet": [pair.original for pair in pairs],
        "abbreviated_snippet": [pair.abbreviated.text for pair in pairs],
        "expansions": pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, fields=list(_SPAN))),
        "source": [pair.source for pair in pairs],
    }
    return pa.table(columns, SCHEMA)


def write_pairs(folder: Path, pairs: Iterable[Pair], dictionary_digest: str, split: str = TRAIN) -> Manifest:
    """Store pairs that fit in memory as a data set of one shard, without Beam."""
    table = to_table(list(pairs))
    shard = Shard(f"{split}-00000-of-00001.parquet", split, len(table))
    manifest = Manifest(dictionary_digest=dictionary_digest, shards=(shard,))
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, folder / shard.name)
    (folder / MANIFEST_NAME).write_bytes(manifest.encode())
    return manifest


def _check(path: Path, shard: Shard) -> None:
    if not path.is_file():
        raise InputError(f"{path} is missing, though {MANIFEST_NAME} lists it")
    try:
        rows = pq.read_metadata(path).num_rows
    except pa.ArrowException as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if rows != shard.pairs:
        raise InputError(f"{path} has {rows:,} pairs, but {MANIFEST_NAME} says {shard.pairs:,}")


def _read_shard(path: Path) -> Iterator[Note]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(4096, columns=["abbreviated_snippet", "expansions"]):
            for text, spans in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                yield Note(text, tuple(Expansion(**span) for span in spans))
