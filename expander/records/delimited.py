"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from expander.errors import InputError
from expander.records.header import (
    HEADER_REACH,
    Dialect,
    Row,
    Table,
    count_filled,
    find_header,
    fit_rows,
    fold_name,
    missing_columns,
    name_columns,
)
from expander.records.lines import BYTE_ORDER_MARK, place, read_lines
from expander.records.note import MAX_NOTE_CHARACTERS

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_MAX_HEADER_CHARACTERS = 100_000
_QUOTING = 'put double quotes around a cell that holds a delimiter, line break or quote, and write " in it as ""'
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")


def open_delimited(path: Path, required: Sequence[str], encoding: str, usual_delimiter: str) -> Table:
    """The table in a text file. Its delimiter is the one under which the header has the required names."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_NOTE_CHARACTERS))
    lines = read_lines(path, encoding)
    opening = _read_opening(lines)
    marked = bool(opening) and opening[0][1].startswith(BYTE_ORDER_MARK)
    texts = [line[:_MAX_HEADER_CHARACTERS].removeprefix(BYTE_ORDER_MARK) for _, line in opening]
    index, delimiter, header = _locate_header(path, texts, required, usual_delimiter)
    columns = name_columns(path, header, required)
    rows = _split_rows(
        path,
        chain(opening[index + 1 :], lines),
        # With one column, nobody quotes a comma.
        delimiter if len(header) > 1 else _NO_DELIMITER,
        width=len(header),
        needed=1 + max((list(map(fold_name, columns)).index(fold_name(n)) for n in required), default=0),
        padded=texts[index].count(f"{delimiter} ") == len(header) - 1 > 0,
        literal_quotes=delimiter == "\t",
    )
    return Table(columns, fit_rows(path, rows, len(columns), _QUOTING), Dialect(delimiter, marked))


def _read_opening(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    opening = []
    for numbered in islice(lines, HEADER_REACH):
        opening.append(numbered)
        if len(numbered[1]) > _MAX_HEADER_CHARACTERS:
            break
    return opening


def _locate_header(
    path: Path, lines: Sequence[str], required: Sequence[str], usual_delimiter: str
) -> tuple[int, str, list[str]]:
    """The header's index in `lines`, the delimiter, and the header's cells."""
    readings = {
        delimiter: [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
        for delimiter in dict.fromkeys(usual_delimiter + _DELIMITERS)
    }
    found = [
        (index, delimiter, rows[index])
        for delimiter, rows in readings.items()
        if (index := find_header(rows, required)) is not None
    ]
    if not found:
        first_rows = [next(filter(count_filled, rows), []) for rows in readings.values()]
        likeliest = max(first_rows, key=len)
        raise missing_columns(path, required, likeliest)
    return max(found, key=lambda reading: len(reading[2]))


def _split_rows(
    path: Path,
    lines: Iterator[tuple[int, str]],
    delimiter: str,
    *,
    width: int,
    needed: int,
    padded: bool,
    literal_quotes: bool,
) -> Iterator[Row]:
    """Cut lines into rows of at least `needed` cells.

    Spreadsheets quote TSV cells and databases do not. So with `literal_quotes`, quotes that do not
    make a well-formed row are part of the text.
    """
    put_back: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def take() -> tuple[int, str] | None:
        return put_back.popleft() if put_back else next(lines, None)

    def continuation() -> Iterator[str]:
        for numbered in iter(take, None):
            taken.append(numbered)
            yield numbered[1]

    for number, line in iter(take, None):
        cells = line.rstrip("\r\n").split(delimiter)
        if padded or '"' in line:
            taken.clear()
            source = chain([line], continuation())
            try:
                quoted = next(csv.reader(source, delimiter=delimiter, skipinitialspace=padded, strict=True))
            except csv.Error as error:
                if not literal_quotes or ("field limit" in str(error) and len(cells) != width):
                    raise InputError(f"{place(path, number)}: {_explain(error)}") from None
                quoted = None
            if quoted is None or (literal_quotes and len(cells) == width != len(quoted)):
                put_back.extendleft(reversed(taken))
            else:
                cells = quoted
        if len(cells) < needed and count_filled(cells):
            raise InputError(f"{place(path, number)}: fewer cells than the header's {width}; {_QUOTING}")
        yield number, cells


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_NOTE_CHARACTERS:,} characters, or a quote is never closed"
    return f"a quote is out of place or never closed; {_QUOTING}"


def defuse(cell: str) -> str:
    """Keep a spreadsheet from running a cell of CSV as a formula.

    >>> defuse("=1+1"), defuse("- no pain"), defuse("-5")
    ("'=1+1", "'- no pain", '-5')
    """
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def format_rows(rows: Iterable[Sequence[str]], dialect: Dialect) -> Iterator[str]:
    """The text of a CSV or TSV file, a row at a time."""
    if dialect.byte_order_mark:
        yield BYTE_ORDER_MARK
    # A cell is quoted for any delimiter: a spreadsheet may split at another, and find a formula after it.
    needs_quotes = re.compile(f'["\r\n{_DELIMITERS}]' if dialect.delimiter != "\t" else '["\r\n\t]').search
    for row in rows:
        cells = ('"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in row)
        yield dialect.delimiter.join(cells) + "\r\n"
