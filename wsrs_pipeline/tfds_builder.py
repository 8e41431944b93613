"""The same pairs as a TFDS data set, which `tfds.data_source("wsrs_pairs")` loads."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
import msgspec
import numpy as np
import tensorflow_datasets as tfds
from apache_beam.pvalue import AsSingleton, PCollection
from apache_beam.transforms.combiners import Count

from expander.beam.runners import beam_options
from expander.dictionary.loading import load_dictionary
from expander.errors import InputError
from expander.substitution.pairs import FORMAT_VERSION, to_table
from wsrs_pipeline.balancing import PairBatch, make_pairs
from wsrs_pipeline.files import find_files
from wsrs_pipeline.job import Job
from wsrs_pipeline.recipe import Recipe
from wsrs_pipeline.records import Rejected
from wsrs_pipeline.sources import read_sources


class _LocalInfo(tfds.core.DatasetInfo):  # type: ignore[misc]
    def initialize_from_bucket(self) -> None:
        """TFDS would ask its public bucket about a data set that only exists here."""


class WsrsPairs(tfds.core.GeneratorBasedBuilder):  # type: ignore[misc]
    """Snippets of prose, and the same in clinical shorthand, made by reverse substitution."""

    VERSION = tfds.core.Version(f"{FORMAT_VERSION}.0.0")

    def __init__(self, *, inputs: Sequence[str] = (), recipe: Recipe | None = None, **kwargs: Any) -> None:
        self._inputs, self._recipe = inputs, recipe or Recipe()
        super().__init__(**{"file_format": "array_record", **kwargs})

    def prepare(self, beam_flags: Sequence[str] = ()) -> None:
        """Run the job, with Beam's options as `wsrs` takes them."""
        if self.is_prepared():
            raise InputError(f"{self.data_dir} already holds a data set; remove it to make another")
        config = tfds.download.DownloadConfig(beam_options=beam_options(beam_flags), try_download_gcs=False)
        self.download_and_prepare(download_config=config)

    def _info(self) -> Any:
        text = tfds.features.Text
        span = {"start": np.int32, "end": np.int32, "abbreviation": text(), "expansion": text(), "optional": np.bool_}
        features = {
            "original_snippet": text(),
            "abbreviated_snippet": text(),
            "expansions": tfds.features.Sequence(span),
            "source": text(),
        }
        return _LocalInfo(builder=self, description=self.__doc__, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, dl_manager: Any, pipeline: beam.Pipeline) -> dict[str, Any]:
        recipe = self._recipe
        documents, rejected = read_sources(pipeline, recipe, find_files(recipe, self._inputs))
        read = AsSingleton(documents | "Count documents" >> Count.Globally())
        corrupt = AsSingleton(rejected | "Count corrupt" >> Count.Globally())
        _ = rejected | "Check corrupt" >> beam.Map(_check, corrupt, read, recipe)
        pairs = make_pairs(documents, Job.of(recipe, load_dictionary(recipe.dictionary or None))).pairs
        return {split: self._generate_examples(pairs, split) for split in recipe.splits}

    def _generate_examples(self, pairs: PCollection[PairBatch], split: str) -> Any:
        return (
            pairs
            | f"Rows for {split}" >> beam.FlatMap(_encode_rows, split)
            | f"Equal rows in {split}" >> Count.PerElement()
            | f"Keys for {split}" >> beam.FlatMapTuple(_keyed_examples)
        )


def _check(rejected: Rejected, corrupt: int, documents: int, recipe: Recipe) -> None:
    if rejected.line is None or not recipe.tolerates(corrupt, documents):
        raise InputError(f"too much corrupt input, such as {rejected}")
    logging.getLogger(__name__).warning("Left out %s", rejected)


def _encode_rows(batch: PairBatch, split: str) -> list[bytes]:
    return [msgspec.json.encode(row) for row in to_table(batch[1]).to_pylist()] if batch[0] == split else []


def _keyed_examples(row: bytes, copies: int) -> Iterator[tuple[str, Any]]:
    """TFDS needs a distinct key for each example, and orders them by it."""
    for copy in range(copies):
        yield f"{hashlib.sha256(row).hexdigest()}-{copy}", msgspec.json.decode(row)
