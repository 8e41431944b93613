"""Getting the text out of one record, and saying where and why when that fails."""

import gzip
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from expander.errors import InputError
from expander.records.markup import parse_marked_line
from expander.records.note import MAX_NOTE_CHARACTERS
from wsrs_pipeline.files import InputFile

_CHUNK_BYTES = 1 << 20


class Rejected(NamedTuple):
    """Where a corrupt record is, and never what it says."""

    file: str
    line: int | None
    """A line or a Parquet row, from 1. None if the whole file is unusable."""
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


def read_text(record: bytes | None, file: InputFile) -> str:
    """The document in a line, cell or file; empty if it is blank or a comment."""
    if record is None:
        raise InputError(f"{file.text_field!r} is null")
    try:
        text = record.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("not UTF-8") from None
    if "\0" in text:
        raise InputError("not UTF-8 text: it holds null bytes")
    if file.format == "jsonl" and text.strip():
        text = _field(text, file.text_field)
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"longer than {MAX_NOTE_CHARACTERS:,} characters")
    if file.format == "marked":
        note = parse_marked_line(text)
        if note is None:
            return ""
        if "{" in note.text or "}" in note.text:
            raise InputError("a brace outside {short|expansion}")
    return text.strip()


def cells(column: pa.Array) -> list[bytes | None]:
    """A Parquet column's texts, undecoded like any other record."""
    return list(column.cast(pa.large_binary()).to_pylist())


def check_file(file: InputFile) -> Rejected | None:
    """Find what Beam's readers would crash on, or pass over: they take a cut-off gzip for a whole one."""
    try:
        if file.format == "parquet":
            with open_raw(file.path) as raw:
                schema = pq.read_schema(raw)
            if file.text_field not in schema.names:
                return Rejected(file.path, None, f"no column {file.text_field!r}; set the source's `text_field`")
            kind = schema.field(file.text_field).type
            if getattr(kind, "value_type", kind) not in (pa.string(), pa.large_string(), pa.string_view()):
                return Rejected(file.path, None, f"column {file.text_field!r} holds {kind}, not text")
        elif file.path.endswith(".gz"):
            with open_raw(file.path) as raw, gzip.open(raw) as unzipped:
                while unzipped.read(_CHUNK_BYTES):
                    pass
    except (EOFError, OSError, zlib.error, pa.ArrowException) as error:
        return Rejected(file.path, None, f"damaged or unreadable ({type(error).__name__})")
    return None


def locate_corrupt(file: InputFile) -> Iterator[Rejected]:
    """Read a file again from its start, since a worker that read only a part knows no line numbers."""
    for line, record in enumerate(_records(file), 1):
        try:
            read_text(record, file)
        except InputError as error:
            yield Rejected(file.path, line, str(error))


def read_whole(file: InputFile) -> bytes:
    with FileSystems.open(file.path) as opened:
        return bytes(opened.read())


def open_raw(path: str) -> IO[bytes]:
    return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def _records(file: InputFile) -> Iterator[bytes | None]:
    if file.format == "files":
        yield read_whole(file)
    elif file.format == "parquet":
        with open_raw(file.path) as raw:
            for batch in pq.ParquetFile(raw).iter_batches(columns=[file.text_field]):
                yield from cells(batch.column(0))
    else:
        with FileSystems.open(file.path) as opened:
            yield from iter(opened.readline, b"")


def _field(line: str, name: str) -> str:
    try:
        text = msgspec.json.decode(line, type=dict[str, object]).get(name)
    except (msgspec.DecodeError, RecursionError):
        raise InputError("not a JSON object") from None
    if not isinstance(text, str):
        raise InputError(f"no text in field {name!r}")
    return text
