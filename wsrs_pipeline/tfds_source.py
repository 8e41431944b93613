"""Reading the texts of a prepared TFDS data set."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import tensorflow_datasets as tfds
from tensorflow_datasets.core import read_only_builder, registered

from expander.errors import InputError, require_extra
from wsrs_pipeline.recipe import Source

_RECORDS_A_TASK = 10_000


class ReadTexts(beam.PTransform):  # type: ignore[type-arg]
    """Only files that are there are read: nothing is downloaded or generated."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def expand(self, root: Any) -> Any:
        source, field = self._source, self._source.text_field
        try:
            builder = read_only_builder.builder_from_files(source.tfds, data_dir=source.tfds_data_dir or None)
            size = builder.info.splits[source.tfds_split].num_examples
        except (registered.DatasetNotFoundError, KeyError, ValueError) as error:
            raise InputError(f"source {source.name!r}: {str(error).splitlines()[0]}") from None
        if not isinstance(dict(builder.info.features).get(field), tfds.features.Text):
            raise InputError(f"{source.tfds} has no text feature {field!r}; set the source's `text_field`")
        if builder.info.file_format in tfds.core.FileFormat.with_random_access():
            ranges = [(start, min(size, start + _RECORDS_A_TASK)) for start in range(0, size, _RECORDS_A_TASK)]
            return root | beam.Create(ranges) | beam.FlatMap(_read_range, builder.data_dir, source)
        require_extra("t5x", "tensorflow")  # TFRecord, in which C4 comes, needs TensorFlow to read
        examples = root | tfds.beam.ReadFromTFDS(builder, split=source.tfds_split)
        return examples | beam.Map(lambda example: example[field].numpy())


def _read_range(bounds: tuple[int, int], folder: str, source: Source) -> Iterator[bytes]:
    examples = tfds.builder_from_directory(folder).as_data_source(split=source.tfds_split)
    for example in examples.__getitems__(range(*bounds)):
        yield example[source.text_field]
