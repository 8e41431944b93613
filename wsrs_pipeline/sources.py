"""Reading a job's sources into documents, with Beam's own readers."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystem import FileMetadata
from apache_beam.pvalue import PCollection, TaggedOutput

from expander.errors import InputError, require_extra
from wsrs_pipeline.files import InputFile
from wsrs_pipeline.job import drop
from wsrs_pipeline.recipe import Recipe, Source
from wsrs_pipeline.records import Rejected, cells, check_file, locate_corrupt, read_text, read_whole
from wsrs_pipeline.snippets import Document

CORRUPT_RECORD, UNUSABLE_FILE = "corrupt record", "unusable file"
RANGE_BYTES = 8 << 20
"""A worker reads this much of an uncompressed file at a time."""
_ENOUGH_FILES = 256
_BAD = "bad"


def read_sources(
    root: Any, recipe: Recipe, files: Sequence[InputFile]
) -> tuple[PCollection[Document], PCollection[Rejected]]:
    by_pattern = {file.pattern: file for file in files}
    checked = (
        root
        | "Files" >> beam.Create([tuple(file) for file in files])
        | "Check files" >> beam.FlatMap(_check).with_outputs(_BAD, main="usable")
    )
    groups = sorted({_reader_of(file) for file in files})
    records = [
        checked.usable
        | f"Pick {' '.join(group)}" >> beam.Filter(lambda file, group: _reader_of(file) == group, group)
        | f"Read {' '.join(group)}" >> _Read(*group)
        for group in groups
    ]
    parsed = (
        records
        | "Records" >> beam.Flatten(pipeline=root)
        | "Parse" >> beam.FlatMap(_parse, by_pattern).with_outputs(_BAD, main="documents")
    )
    corrupt = (
        parsed[_BAD]
        | "Files with corrupt records" >> beam.Distinct()
        | "Locate" >> beam.FlatMap(lambda pattern: locate_corrupt(by_pattern[pattern]))
    )
    documents = parsed.documents
    # A gzip has one reader from start to end. Unless there are plenty, others should share the work on it.
    if len(files) < _ENOUGH_FILES and any(f.path.endswith(".gz") and f.size > RANGE_BYTES for f in files):
        documents = documents | "Spread" >> beam.Reshuffle()
    from_tfds = [_read_tfds(root, number, source) for number, source in enumerate(recipe.sources) if source.tfds]
    return (
        [documents, *from_tfds] | "Documents" >> beam.Flatten(),
        [checked[_BAD], corrupt] | "Rejected" >> beam.Flatten(),
    )


class _Read(beam.PTransform):  # type: ignore[type-arg]
    """From files to (a file's pattern, record)."""

    def __init__(self, reader: str, column: str = "") -> None:
        super().__init__()
        self._reader, self._column = reader, column

    def expand(self, files: Any) -> Any:
        if self._reader == "files":
            return files | "Whole" >> beam.Map(lambda file: (file.pattern, read_whole(file)))
        metadata = files | "Describe" >> beam.Map(lambda file: FileMetadata(file.pattern, file.size))
        if self._reader == "lines":
            return metadata | beam.io.ReadAllFromText(
                desired_bundle_size=RANGE_BYTES, coder=beam.coders.BytesCoder(), with_filename=True
            )
        tables = metadata | beam.io.ReadAllFromParquetBatched(
            desired_bundle_size=RANGE_BYTES, columns=[self._column], with_filename=True
        )
        return tables | "Cells" >> beam.FlatMapTuple(
            lambda path, table: [(path, cell) for cell in cells(table.column(0))]
        )


def _reader_of(file: InputFile) -> tuple[str, ...]:
    if file.format == "parquet":
        return "parquet", file.text_field
    return ("files",) if file.format == "files" else ("lines",)


def _check(fields: tuple[Any, ...]) -> Iterator[Any]:
    file = InputFile(*fields)
    if rejected := check_file(file):
        drop(UNUSABLE_FILE)
        yield TaggedOutput(_BAD, rejected)
    elif file.size:
        yield file


def _parse(located: tuple[str, bytes | None], files: dict[str, InputFile]) -> Iterator[Any]:
    path, record = located
    file = files[path]
    try:
        text = read_text(record, file)
    except InputError:
        drop(CORRUPT_RECORD)
        yield TaggedOutput(_BAD, path)
    else:
        if text:
            yield file.source, file.format == "marked", text
        else:
            drop("blank record or comment")


def _read_tfds(root: Any, number: int, source: Source) -> Any:
    require_extra("tfds", "tensorflow_datasets")
    from wsrs_pipeline.tfds_source import ReadTexts

    return (
        root
        | f"Read {source.name}" >> ReadTexts(source)
        | f"Label {source.name}" >> beam.FlatMap(_parse_example, InputFile(source.tfds, 0, number, "tfds", ""))
    )


def _parse_example(record: bytes, data_set: InputFile) -> Iterator[Document]:
    """As `_parse`, but an example has no place by which to list it."""
    parsed = _parse((data_set.path, record), {data_set.path: data_set})
    return (document for document in parsed if not isinstance(document, TaggedOutput))
