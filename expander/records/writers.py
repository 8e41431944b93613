"""Writing results in each format."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from expander.display.page import render_page
from expander.display.terminal import colour_note
from expander.display.wording import describe_expansions, describe_uncertain
from expander.errors import InputError
from expander.records.cells import as_text
from expander.records.delimited import defuse, format_rows
from expander.records.formats import BINARY, Format
from expander.records.header import Dialect, fold_name
from expander.records.results import RESULT_FIELDS, Result, added_values, encode_result, kept_names
from expander.records.sources import Record
from expander.records.targets import Target

_HEADING_FIELDS = ("file", "id", "note_id", "line")


def write_results(target: Target, results: Iterable[Result], file: IO[bytes], scratch: Path | None) -> None:
    """Write to the open `file`. `scratch` is a private folder beside it, unless it is a stream."""
    if target.format in BINARY and file.isatty():
        raise InputError(f"{target.format} is not for a terminal; add -o FILE{target.format.suffix}")
    match target.format:
        case Format.JSONL:
            file.writelines(encode_result(*result) + b"\n" for result in results)
        case Format.HTML:
            _write_text(render_page((_heading(record), note) for record, note in results), file, "utf-8")
        case Format.TEXT:
            _write_text(_plain_text(results, terminal=file.isatty()), file, target.reading.encoding)
        case Format.CSV | Format.TSV:
            _write_text(_delimited_text(target, results), file, target.reading.encoding)
        case Format.XLSX:
            assert scratch is not None
            _write_workbook(target, results, file, scratch)
        case Format.PARQUET:
            _write_parquet(target, results, file)


def _write_text(pieces: Iterable[str], file: IO[bytes], encoding: str) -> None:
    encoding = "utf-8" if file.isatty() else encoding
    try:
        file.writelines(codecs.iterencode(pieces, encoding))
    except UnicodeEncodeError:
        raise InputError(f"the output has a character that {encoding} lacks; write jsonl or xlsx") from None


def _plain_text(results: Iterable[Result], *, terminal: bool) -> Iterator[str]:
    line_is_open = False
    for record, note in results:
        text = colour_note(note, plain=bool(os.environ.get("NO_COLOR"))) if terminal else note.expanded_text
        text += record.ending
        if text:
            yield "\n" + text if line_is_open else text
            line_is_open = not text.endswith(("\n", "\r"))
    if terminal and line_is_open:
        yield "\n"


def _heading(record: Record) -> str:
    cells = {fold_name(name): cell for name, cell in record.fields.items() if name != record.column}
    return ", ".join(filter(None, (as_text(cells.get(name)) for name in _HEADING_FIELDS)))


def _header(target: Target) -> list[str]:
    return [*kept_names(target.survey.columns), *RESULT_FIELDS]


def _cells(target: Target, record: Record) -> list[object]:
    """The record's own cells, one for each column of the output."""
    columns = target.survey.columns
    if not record.fields.keys() <= columns.keys():
        late = next(name for name in record.fields if name not in columns)
        raise InputError(f"the field {late!r} appears after the header was written; read from a file, or write jsonl")
    return [record.fields.get(name) for name in columns]


def _delimited_text(target: Target, results: Iterable[Result]) -> Iterator[str]:
    survey = target.survey
    if survey.dialect and survey.formats == {target.format}:
        dialect = survey.dialect
    else:  # Excel takes UTF-8 without a byte-order mark for another encoding
        dialect = Dialect("," if target.format is Format.CSV else "\t", survey.formats == {Format.XLSX})
    # Other columns of a CSV file are no more a formula in the output than they were in the input.
    verbatim = survey.formats <= {Format.CSV, Format.TSV}

    def row(result: Result) -> Sequence[str]:
        record = result[0]
        own = zip(survey.columns, map(as_text, _cells(target, record)), strict=True)
        return [
            *(cell if verbatim and name != record.column else defuse(cell) for name, cell in own),
            *(defuse(as_text(value)) for value in added_values(*result)),
        ]

    header = _header(target) if verbatim else list(map(defuse, _header(target)))
    return format_rows(chain([header], map(row, results)), dialect)


def _write_workbook(target: Target, results: Iterable[Result], file: IO[bytes], scratch: Path) -> None:
    from expander.records.workbooks import write_workbook

    # A workbook is for people, and the JSON for a page of shorthand would overflow a cell.
    rows = (
        [*_cells(target, record), note.expanded_text, describe_expansions(note), describe_uncertain(note)]
        for record, note in results
    )
    header = _header(target)
    wide = [name for name in header if fold_name(name) in (fold_name(target.reading.column), *RESULT_FIELDS)]
    write_workbook(file, header, rows, scratch=scratch, wide=wide)


def _write_parquet(target: Target, results: Iterable[Result], file: IO[bytes]) -> None:
    from expander.records.parquet import RESULT_TYPES, column_type, write_parquet

    types = [*map(column_type, target.survey.columns.values()), *(RESULT_TYPES[n] for n in RESULT_FIELDS)]
    rows = ([*_cells(target, record), *msgspec.to_builtins(added_values(record, note))] for record, note in results)
    write_parquet(file, dict(zip(_header(target), types, strict=True)), rows)
