"""The output folder: shards first, and the manifest only once all else is there and sound."""

import glob
import json
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
from apache_beam.io.filesystems import FileSystems
from apache_beam.pvalue import PCollection

from expander.errors import InputError
from expander.substitution.pairs import MANIFEST_NAME, SCHEMA, TEST, TRAIN, VALIDATION, Manifest, Shard, to_table
from wsrs_pipeline.balancing import PairBatch
from wsrs_pipeline.files import InputFile, matches
from wsrs_pipeline.records import Rejected, open_raw

REJECTED_NAME = "rejected.jsonl"
_SHARDS = "{split}-?????-of-?????.parquet"
_REPORTS = (REJECTED_NAME, "coverage.json", "coverage.html", "coverage.png")
_IN_TFDS = Rejected("a TFDS data set", None, "not UTF-8 text, or too long")


class Output:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def path(self, name: str) -> str:
        return str(FileSystems.join(self.folder, name))

    def clear(self, overwrite: bool, inputs: Sequence[InputFile]) -> None:
        """Remove an unfinished job's files, and a finished one's only if asked. Other files stay."""
        manifest = self._find(MANIFEST_NAME)
        shards = [path for split in (TRAIN, VALIDATION, TEST) for path in self._find(_SHARDS.format(split=split))]
        # Others name their shards like this too: without a manifest, the columns tell whose they are.
        if not overwrite and (manifest or not all(map(_holds_pairs, shards))):
            raise InputError(f"{self.folder} already holds a data set; give --overwrite to replace it")
        reports = [path for name in _REPORTS for path in self._find(name)]
        if not {file.path for file in inputs}.isdisjoint(shards + reports):
            raise InputError(f"{self.folder} holds input files that the job would replace")
        # The manifest first, so that no moment shows a finished data set with parts gone.
        for paths in (manifest, shards + reports + self._find("beam-temp-*/*")):
            FileSystems.delete([glob.escape(path) for path in paths])

    def write_pairs(self, pairs: PCollection[PairBatch], split: str) -> None:
        _ = (
            pairs
            | f"Tables for {split}" >> beam.FlatMap(_table, split)
            | f"Write {split}"
            >> beam.io.WriteToParquetBatched(self.path(split), SCHEMA, "zstd", file_name_suffix=".parquet")
        )

    def write_json(self, values: Any, name: str) -> None:
        _ = (
            values
            | f"Encode {name}" >> beam.Map(json.dumps)
            | f"Write {name}" >> beam.io.WriteToText(self.path(name), shard_name_template="")
        )

    def first_rejected(self, whole_file: bool) -> Rejected:
        with open_raw(self.path(REJECTED_NAME)) as lines:
            rejected = (Rejected(**json.loads(line)) for line in lines)
            return next((each for each in rejected if (each.line is None) == whole_file), _IN_TFDS)

    def shards(self, split: str) -> list[Shard]:
        paths = self._find(_SHARDS.format(split=split))
        return [Shard(PurePath(path).name, split, _count_rows(path)) for path in paths]

    def read(self, name: str) -> bytes:
        with open_raw(self.path(name)) as file:
            return file.read()

    def write(self, name: str, content: bytes) -> None:
        with FileSystems.create(self.path(name)) as file:
            file.write(content)

    def finish(self, manifest: Manifest) -> None:
        draft = f"{MANIFEST_NAME}.draft"
        self.write(draft, manifest.encode())
        FileSystems.rename([self.path(draft)], [self.path(MANIFEST_NAME)])

    def _find(self, pattern: str) -> list[str]:
        return sorted(file.path for file in matches(FileSystems.join(glob.escape(self.folder), pattern)))


def _table(batch: PairBatch, split: str) -> list[pa.Table]:
    return [to_table(batch[1])] if batch[0] == split else []


def _count_rows(path: str) -> int:
    with open_raw(path) as file:
        return int(pq.read_metadata(file).num_rows)


def _holds_pairs(path: str) -> bool:
    try:
        with open_raw(path) as file:
            return bool(pq.read_schema(file).names == SCHEMA.names)
    except pa.ArrowException:
        return False
