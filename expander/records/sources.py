"""Reading notes from files of any format, from folders and from standard input."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec

from expander.errors import InputError
from expander.records.cells import as_text, as_value
from expander.records.formats import TABLES, Format, format_of, refuse_unsupported
from expander.records.header import Dialect, fold_name
from expander.records.jsonl import parse_json_lines
from expander.records.lines import MAX_LINE_CHARACTERS, STANDARD_STREAM, place, read_lines
from expander.records.note import MAX_NOTE_CHARACTERS
from expander.records.tables import open_table

_LOGGER = logging.getLogger(__name__)
_JSON_OBJECT = re.compile(r'\ufeff?\s*\{\s*"')
_NOTE: msgspec.json.Decoder[str | None] = msgspec.json.Decoder(str | None)


@dataclass(frozen=True)
class Reading:
    """How files of notes are read."""

    column: str = "text"
    encoding: str = "utf-8"
    format: Format | None = None
    """Overrides what a file's name says."""
    lines: bool = False
    """Each line of plain text is a note. Otherwise the whole file is one."""


class Record(msgspec.Struct, frozen=True):
    """A note and the fields around it, each as its file gave it."""

    fields: Mapping[str, object]
    column: str
    """The field that holds the note."""
    text: str | None
    ending: str = "\n"
    """What follows the note in plain text."""


@dataclass(frozen=True)
class Source:
    """One open file of notes."""

    format: Format
    records: Iterator[Record]
    columns: tuple[str, ...] = ()
    """A table's columns, which are known even if it has no rows."""
    dialect: Dialect | None = None


def read_texts(path: Path, column: str = "text", encoding: str = "utf-8") -> Iterator[str]:
    """The text of each note in a file or folder. A missing note is an empty one."""
    for file in list_files(path):
        for record in open_source(file, Reading(column, encoding)).records:
            yield record.text or ""


def list_files(path: Path, skipping: Path | None = None) -> list[Path]:
    """`path` itself, or the files of notes at any depth in that folder, in order of name."""
    if path == STANDARD_STREAM or not path.is_dir():
        return [path]

    def stop(error: OSError) -> None:
        raise error

    files = []
    skipped = skipping and skipping.resolve()
    for folder, folders, names in os.walk(path, onerror=stop):
        folders[:] = [name for name in folders if name[0] != "." and Path(folder, name).resolve() != skipped]
        # Excel keeps a "~$notes.xlsx" beside a workbook while it is open.
        files += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
        files += [Path(folder, name) for name in folders if Path(folder, name).is_symlink()]  # not followed
    others = {file for file in files if format_of(file) in (None, Format.HTML)}
    files = [file for file in files if file not in others]
    if not files:
        raise InputError(f"{path}: no .txt, .jsonl, .csv, .tsv, .xlsx or .parquet file in this folder")
    if others:
        _LOGGER.warning("Skipped for not being named like notes: %s (%d in all)", min(others), len(others))
    return sorted(files)


def open_source(path: Path, reading: Reading) -> Source:
    """Start reading a file. With no telling suffix, it is JSON Lines if it starts so, and else plain text."""
    refuse_unsupported(path)
    kind = reading.format or format_of(path)
    if kind is Format.HTML:
        raise InputError(f"{place(path)}: HTML is only written; to read it as it is, add --input-format text")
    if kind in TABLES:
        table = open_table(path, [reading.column], reading.encoding, kind)
        column = next(name for name in table.columns if fold_name(name) == fold_name(reading.column))
        rows = ((line, dict(zip(table.columns, cells, strict=True))) for line, cells in table.rows)
        records = (_table_record(path, line, fields, column) for line, fields in rows)
        return Source(kind, records, tuple(table.columns), table.dialect)
    limit = MAX_NOTE_CHARACTERS if kind is Format.TEXT else MAX_LINE_CHARACTERS
    lines = read_lines(path, reading.encoding, limit)
    if kind is None and (first := next(lines, None)):
        kind = Format.JSONL if _JSON_OBJECT.match(first[1]) else Format.TEXT
        lines = chain([first], lines)
    if kind is Format.JSONL:
        return Source(kind, read_json_records(lines, path, reading.column))
    if kind is Format.TEXT and fold_name(reading.column) != Reading.column:  # an empty pipe has no kind
        raise InputError(
            f"{place(path)}: read as plain text, which has no column {reading.column!r}; "
            "for a table, name the file .csv or give expand --input-format csv (or tsv, jsonl)"
        )
    return Source(Format.TEXT, (_line_records if reading.lines else _whole_record)(lines, path))


def text_source(text: str) -> Source:
    """One note that was given as an argument."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("the text is not UTF-8; save it to a file and use --encoding") from None
    record = Record({"text": text}, "text", text, ending="" if text.endswith("\n") else "\n")
    return Source(Format.TEXT, iter([record]))


def read_json_records(lines: Iterable[tuple[int, str]], path: Path, column: str) -> Iterator[Record]:
    """Fields stay raw JSON, so that no number is rounded and no key reordered on the way through."""
    for line, fields in parse_json_lines(lines, path, dict[str, msgspec.Raw]):
        names = [column] if column in fields else [n for n in fields if fold_name(n) == fold_name(column)]
        if len(names) != 1:
            raise InputError(f"{place(path, line)}: no field {column!r}; name the note's field with --column")
        try:
            text = _NOTE.decode(fields[names[0]])
        except msgspec.DecodeError:
            raise InputError(f"{place(path, line)}: the field {column!r} is not a string") from None
        yield Record(fields, names[0], _within_limit(text, path, line))


def _table_record(path: Path, line: int, fields: dict[str, object], column: str) -> Record:
    value = as_value(fields[column])
    if isinstance(value, bytes | list | dict):
        raise InputError(f"{place(path, line)}: the column {column!r} does not hold text")
    return Record(fields, column, None if value is None else _within_limit(as_text(value), path, line))


def _whole_record(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[Record]:
    pieces, length = [], 0
    for number, line in lines:
        pieces.append(_plain(line, path, number))
        if (length := length + len(line)) > MAX_NOTE_CHARACTERS:
            raise InputError(
                f"{place(path, number)}: a text file is one note, and this one is longer than the limit of "
                f"{MAX_NOTE_CHARACTERS:,} characters; if each line is a note, add --lines"
            )
    text = "".join(pieces)
    yield Record({**_origin(path), "text": text}, "text", text, ending="")


def _line_records(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[Record]:
    origin = _origin(path)
    for number, line in lines:
        text = _plain(line, path, number).rstrip("\r\n")
        fields = {**origin, "line": number, "text": text}
        yield Record(fields, "text", _within_limit(text, path, number), ending=line[len(text) :])


def _origin(path: Path) -> dict[str, str]:
    return {} if path == STANDARD_STREAM else {"file": os.fsencode(path).decode(errors="replace")}


def _plain(line: str, path: Path, number: int) -> str:
    if "\0" in line:
        raise InputError(f"{place(path, number)}: has NUL bytes, so it is not text, or needs --encoding utf-16-le")
    return line


def _within_limit(text: str | None, path: Path, line: int) -> str | None:
    if text is not None and len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(
            f"{place(path, line)}: the note is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters"
        )
    return text
