"""Excel workbooks."""

import re
import tempfile
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell import ReadOnlyCell, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from expander.errors import InputError
from expander.records.cells import as_text, as_value
from expander.records.header import (
    HEADER_REACH,
    Row,
    Table,
    count_filled,
    find_header,
    fit_rows,
    missing_columns,
    name_columns,
)

MAX_CELL_CHARACTERS = 32_767
MAX_ROWS = 1_048_576
MAX_UNPACKED_BYTES = 2_000_000_000
_EXACT_NUMBERS = 10**15  # Excel keeps 15 digits
# XML cannot hold these, so a workbook spells them _x000D_, and spells an underscore so before a look-alike.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")


def open_workbook(path: Path, required: Sequence[str]) -> Table:
    """The table on the one sheet that has the required columns."""
    tables = _read_workbook(path, required)
    columns = next(tables)[1]
    advice = "give every column a name"
    return Table(list(map(str, columns)), fit_rows(path, tables, len(columns), advice))


def _read_workbook(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The header, then the rows under it."""
    with path.open("rb") as file, _blame(path):
        if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        found = {}
        first_row: Sequence[object] = ()
        for number, sheet in enumerate(_load(file, formulas=False).worksheets, 1):  # a title may name a patient
            rows = _read_sheet(sheet, file)
            opening = list(islice(rows, HEADER_REACH))
            first_row = first_row or next((cells for _, cells in opening if count_filled(cells)), ())
            if (index := find_header([cells for _, cells in opening], required)) is not None:
                found[number] = opening[index], chain(opening[index + 1 :], rows)
        if not found:
            raise missing_columns(path, required, first_row)
        if len(found) > 1:
            raise InputError(
                f"{path}: sheets {' and '.join(map(str, found))} each have a column named "
                f"{required[0]!r}; save one sheet to a file"
            )
        [((line, header), body)] = found.values()
        yield line, name_columns(path, header, required)
        yield from body


@contextmanager
def _blame(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # openpyxl lets out whatever its zip and XML readers raise
        raise InputError(f"{path}: not an xlsx workbook, or damaged, or locked with a password") from None


def _load(file: IO[bytes], *, formulas: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    return workbook


def _read_sheet(sheet: Any, file: IO[bytes]) -> Iterator[Row]:
    """The sheet's values. A formula that was never worked out stands for itself.

    Scripts save a note such as "=> to ED" as such a formula, and it would otherwise read as empty.
    """

    def with_formulas() -> Iterator[tuple[int, Any]]:
        yield from enumerate(_load(file, formulas=True)[sheet.title].iter_rows(), 1)

    second_reading = with_formulas()  # opened, and moved on, only where a cell looks empty
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if any(map(_may_be_formula, cells)):
            formulas = next(row for number, row in second_reading if number == line)
            cells = [other if _may_be_formula(cell) else cell for cell, other in zip(cells, formulas, strict=True)]
        yield line, [_read_cell(cell) for cell in cells]


def _may_be_formula(cell: Any) -> bool:
    return cell.value is None and isinstance(cell, ReadOnlyCell) and cell.data_type == "n"


def _read_cell(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format):  # 7, shown as 007
        return str(value).zfill(len(cell.number_format))
    return value


def write_workbook(
    file: IO[bytes],
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    scratch: Path,
    wide: Collection[str],
) -> None:
    """Write one sheet in which text is always text. Rows are spooled in the folder `scratch`."""
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Notes")
    sheet.freeze_panes = "A2"
    for index, name in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(index)].width = 60 if name in wide else 18
    header = [_write_cell(sheet, name) for name in columns]
    for cell in header:
        cell.font = Font(bold=True)
    # openpyxl opens its spool at the first row, in the shared temporary folder, where notes do not belong.
    usual, tempfile.tempdir = tempfile.tempdir, str(scratch)
    try:
        sheet.append(header)
    finally:
        tempfile.tempdir = usual
    wrapped = Alignment(wrap_text=True, vertical="top")
    try:
        for line, row in enumerate(rows, 2):
            check_fits(line, max(len(_escape(cell)) for cell in row))
            cells = [_write_cell(sheet, cell) for cell in row]
            for name, cell in zip(columns, cells, strict=True):
                if name in wide:
                    cell.alignment = wrapped
            sheet.append(cells)
    finally:
        sheet.close()
    workbook.save(file)


def check_fits(rows: int, longest_cell: int) -> None:
    """Stop where openpyxl would cut a cell short, or write a sheet that Excel cannot open."""
    if rows > MAX_ROWS or longest_cell > MAX_CELL_CHARACTERS:
        raise InputError(
            f"xlsx holds {MAX_ROWS:,} rows and {MAX_CELL_CHARACTERS:,} characters a cell, and this needs "
            + (f"{rows:,} rows" if rows > MAX_ROWS else f"a cell of {longest_cell:,}")
            + "; write csv, jsonl or parquet"
        )


def _write_cell(sheet: Any, source: object) -> Any:
    value = as_value(source)
    if (
        value is None
        or (isinstance(value, int | float) and abs(value) < _EXACT_NUMBERS)
        or (isinstance(value, date | datetime | time | timedelta) and not getattr(value, "tzinfo", None))
    ):
        return WriteOnlyCell(sheet, value)  # type: ignore[arg-type]
    cell = WriteOnlyCell(sheet, _escape(source))
    cell.data_type = "s"  # openpyxl takes "=..." for a formula and "#N/A" for an error
    return cell


def _escape(cell: object) -> str:
    return _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(cell))
