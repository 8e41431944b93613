"""A Beam job that expands JSON Lines files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import apache_beam as beam
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import TestOptions

from expander.beam.runners import beam_options
from expander.beam.transform import ExpandNotes
from expander.errors import InputError
from expander.records.formats import Format, format_of
from expander.records.lines import decode_lines
from expander.records.results import encode_result
from expander.records.sources import Reading, Record, read_json_records

REJECTED = "rejected.txt"


def expand_files(
    pipeline: beam.Pipeline,
    patterns: Sequence[str],
    folder: str,
    transform: ExpandNotes,
    reading: Reading,
) -> None:
    """Add steps that turn JSON Lines files into `notes-*.jsonl` in `folder`, and list broken lines there."""
    files = sorted({path for pattern in patterns for path in _match_notes(pattern)})
    read = pipeline | "List files" >> beam.Create(files) | "Read" >> beam.FlatMap(_read, reading)
    _ = (
        read
        | "Keep notes" >> beam.Filter(lambda item: isinstance(item, Record))
        | "Spread over workers" >> beam.Reshuffle()  # or one large file would keep one worker busy
        | "Key by record" >> beam.Map(lambda record: (record, record.text or ""))
        | "Expand" >> transform
        | "Encode" >> beam.MapTuple(lambda record, note: encode_result(record, note).decode())
        | "Write notes" >> beam.io.WriteToText(FileSystems.join(folder, "notes"), Format.JSONL.suffix)
    )
    _ = (
        read
        | "Keep causes" >> beam.Filter(lambda item: isinstance(item, str))
        | "Write causes" >> beam.io.WriteToText(FileSystems.join(folder, REJECTED), shard_name_template="")
    )


def _match(pattern: str) -> list[str]:
    return [file.path for file in FileSystems.match([pattern])[0].metadata_list]


def _locate(path: str) -> str:
    return path if FileSystems.get_scheme(path) else str(Path(path).absolute())


def _match_notes(pattern: str) -> list[str]:
    paths = _match(_locate(pattern))
    if not paths:
        raise InputError(f"{pattern} matches no file")
    for path in paths:
        if format_of(Path(path)) is not Format.JSONL:
            raise InputError(f"{path}: this job reads JSON Lines (.jsonl or .jsonl.gz)")
    return paths


def _read(path: str, reading: Reading) -> Iterator[Record | str]:
    """Each line's record, or why it has none: one broken line should not end a job on a hundred machines."""
    with FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED) as file:
        try:
            for line in decode_lines(file, Path(path), reading.encoding):
                try:
                    yield from read_json_records([line], Path(path), reading.column)
                except InputError as error:
                    yield str(error)
        except InputError as error:
            yield f"{error}; the rest of this file was not read"


def run_job(
    patterns: Sequence[str], folder: str, transform: ExpandNotes, flags: Sequence[str], reading: Reading
) -> None:
    """Run `expand_files` under Beam's own `flags`. With `--dry_run`, only build the graph."""
    folder = _locate(folder)
    pipeline = beam.Pipeline(options=beam_options(flags, one_process=True))
    expand_files(pipeline, patterns, folder, transform, reading)
    if pipeline.options.view_as(TestOptions).dry_run:
        pipeline.to_runner_api()
    else:
        _run(pipeline, folder)


def _run(pipeline: beam.Pipeline, folder: str) -> None:
    if _match(FileSystems.join(folder, "*")):
        raise InputError(f"{folder} is not empty; write to a new folder")
    try:
        pipeline.run().wait_until_finish()
    except Exception as error:  # a worker's error arrives as the text of its traceback
        if cause := re.search(r"InputError: (.*?)(?: \[while running|$)", f"{type(error).__name__}: {error}", re.M):
            raise InputError(cause[1]) from None
        raise
    with FileSystems.open(FileSystems.join(folder, REJECTED)) as rejected:
        if first := rejected.readline().decode().strip():
            raise InputError(f"{first}. Other notes were expanded; {REJECTED} in {folder} lists every such line")
