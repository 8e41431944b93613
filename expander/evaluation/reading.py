"""Reading labels or predictions from a file of any supported kind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path

from expander.errors import InputError
from expander.evaluation.formats import casi, review
from expander.evaluation.formats.fields import parse_cells, parse_fields
from expander.evaluation.records import Origin, Record
from expander.records.delimited import defuse
from expander.records.formats import BINARY, TABLES, Format, format_of, refuse_unsupported
from expander.records.header import fold_name
from expander.records.jsonl import parse_json_lines
from expander.records.lines import BYTE_ORDER_MARK, read_lines
from expander.records.markup import parse_marked_line
from expander.records.tables import open_table, read_rows

MAX_NOTES = 1_000_000
"""A test set is held in memory."""
_OPEN_LABEL = re.compile(r"\{[^{}|]+\|")
_TELLING_COLUMNS = ("correction", "expansions", "labels", "model_output", "expanded_text", "label")


@dataclass(frozen=True)
class Layout:
    """What the files cannot say about themselves."""

    encoding: str = "utf-8"
    column: str = "text"
    split: str | None = None
    """Of a data set that `wsrs` wrote; None for all of it."""


def read_records(path: Path, prefer: Origin, layout: Layout) -> list[Record]:
    records = list(islice(_records(path, prefer, layout), MAX_NOTES + 1))
    if len(records) > MAX_NOTES:
        raise InputError(f"{path}: more than the limit of {MAX_NOTES:,} notes; evaluate a sample")
    if not records:
        raise InputError(f"{path}: no notes" + (f" in the split {layout.split!r}" if layout.split else ""))
    for record in records:
        if record.origin is not records[0].origin:
            raise InputError(f"{record.place}: some notes of this file have predictions, and some only labels")
    return records


def _records(path: Path, prefer: Origin, layout: Layout) -> Iterator[Record]:
    refuse_unsupported(path)
    if path.is_dir():
        return _data_set_records(path, layout.split)
    if format_of(path) in TABLES:
        return _table_records(path, prefer, layout)
    return _line_records(path, prefer, layout)


def _data_set_records(folder: Path, split: str | None) -> Iterator[Record]:
    from expander.substitution.pairs import read_pairs  # PyArrow is slow to import

    for number, note in enumerate(read_pairs(folder, split), 1):
        yield Record(f"{folder}, pair {number}", text=note.text, spans=note.expansions)


def _line_records(path: Path, prefer: Origin, layout: Layout) -> Iterator[Record]:
    """JSON Lines, CASI and marked-up text differ in their first line."""
    stripped = ((number, line.removeprefix(BYTE_ORDER_MARK)) for number, line in read_lines(path, layout.encoding))
    lines, ahead = tee(stripped)
    first = next((line for _, line in ahead if line.strip()), "")
    del ahead  # or it would keep every line in memory
    if format_of(path) is Format.JSONL or first.replace(" ", "").startswith('{"'):
        for number, fields in parse_json_lines(lines, path, dict[str, object]):
            named = {fold_name(name): value for name, value in fields.items()}
            yield parse_fields(f"{path}, line {number}", named, prefer, fold_name(layout.column))
    elif casi.ROW.match(first):
        yield from casi.read_casi(path, lines)
    else:
        yield from _text_records(path, list(lines), prefer)


def _text_records(path: Path, lines: Sequence[tuple[int, str]], prefer: Origin) -> Iterator[Record]:
    notes = [(number, note) for number, line in lines if (note := parse_marked_line(line))]
    if any(note.expansions for _, note in notes):
        for number, note in notes:
            if _OPEN_LABEL.search(note.text):
                raise InputError(f"{path}, line {number}: a label is not closed; write {{short|expansion}}")
            yield Record(f"{path}, line {number}", text=note.text, spans=note.expansions)
    elif prefer is Origin.SYSTEM:
        for number, line in lines:  # a system writes no comments, and may write nothing for a note
            written = line.rstrip("\r\n").replace(r"\n", "\n")
            yield Record(f"{path}, line {number}", expanded_text=written, origin=Origin.SYSTEM)
    elif notes:
        raise InputError(f"{path}: not JSON Lines, CASI rows or text with {{short|expansion}} labels")


def _table_records(path: Path, prefer: Origin, layout: Layout) -> Iterator[Record]:
    telling = _telling_column(path, layout.encoding)
    rows = read_rows(path, review.REQUIRED if telling == "correction" else [telling], layout.encoding)
    if format_of(path) not in BINARY and telling in ("correction", "expansions"):  # which we wrote
        rows = ((line, as_written(row)) for line, row in rows)
    if telling == "correction":
        yield from review.read_review(path, rows)
        return
    for line, row in rows:
        place = f"{path}, line {line}"
        yield parse_fields(place, parse_cells(place, row), prefer, fold_name(layout.column))


def as_written(cells: dict[str, str]) -> dict[str, str]:
    """A row of a CSV or TSV file that we wrote, less the apostrophes that kept its cells from being formulas."""
    return {name: cell[1:] if cell[:1] == "'" and defuse(cell[1:]) == cell else cell for name, cell in cells.items()}


def _telling_column(path: Path, encoding: str) -> str:
    """The column that shows what kind of table this is."""
    refusals = set()
    for name in _TELLING_COLUMNS:
        try:
            open_table(path, [name], encoding)
        except InputError as error:
            refusals.add(str(error))
        else:
            return name
    if len(refusals) == 1:  # the file itself is at fault, whichever column is asked for
        raise InputError(refusals.pop())
    raise InputError(f"{path}: its header needs exactly one column named any of {', '.join(_TELLING_COLUMNS)}")
