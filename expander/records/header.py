"""A table, and where its header is among titles and empty rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from expander.errors import InputError
from expander.records.lines import place

HEADER_REACH = 50
"""The header is looked for in this many rows."""
_USUAL_NAME = re.compile(
    r"(?:(?:id|note|text|narrative|body|content|comment|report|summary|description|document|message|snippet"
    r"|clinical|free|raw|input|original|patient|record|row|date|type|source|abbreviation|expansion)s?[ _-]?){1,3}",
    re.IGNORECASE,
)

Row = tuple[int, Sequence[object]]


@dataclass(frozen=True)
class Dialect:
    """How a CSV or TSV file was saved, so that its output can be saved likewise."""

    delimiter: str
    byte_order_mark: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Iterator[Row]
    """Each row's line number, and one cell for each column."""
    dialect: Dialect | None = None


def fold_name(cell: object) -> str:
    """A column's name without its case, its padding, or the choice between space and underscore.

    >>> fold_name(" Also a Word ")
    'also_a_word'
    """
    return "" if cell is None else "_".join(str(cell).lower().split())


def count_filled(cells: Iterable[object]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def find_header(rows: Sequence[Sequence[object]], required: Sequence[str]) -> int | None:
    """The index of the row that names every required column and has at most a title above it."""
    wanted = set(map(fold_name, required))
    widths = [count_filled(row) for row in rows]
    matches = [
        index
        for index, row in enumerate(rows)
        if widths[index]
        and wanted <= set(map(fold_name, row))
        # A row as wide just above makes this one data: "id,kind,note" over "1,text,...".
        and (index == 0 or widths[index - 1] < max(2, widths[index]))
    ]
    # A title can be the very name that is wanted: "Notes" over "id,notes".
    return min(matches, key=lambda index: widths[index] == 1, default=None)


def missing_columns(path: Path, required: Sequence[str], names: Iterable[object]) -> InputError:
    """The error for a table whose header seems to be `names`."""
    found = [str(name).strip() for name in names if count_filled([name])]
    absent = [name for name in required if fold_name(name) not in map(fold_name, found)] or required
    message = f"{place(path)}: no column named {' or '.join(map(repr, absent))}"
    if not found:
        return InputError(f"{message}; the file is empty")
    # With no header the first row is about a patient, so only words that we chose may be quoted from it.
    if usual := [name for name in found if _USUAL_NAME.fullmatch(name)][:20]:
        return InputError(f"{message}; its columns {'are' if usual == found else 'include'} {', '.join(usual)}")
    return InputError(f"{message} in its header, or it has no header")


def name_columns(path: Path, header: Sequence[object], required: Sequence[str]) -> list[str]:
    """The header's names, less empty ones at the end. A repeated name gets a number: "date", "date.1"."""
    names = ["" if cell is None else str(cell).strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    for name in required:
        if list(map(fold_name, names)).count(fold_name(name)) > 1:
            raise InputError(f"{place(path)}: more than one column is named {name!r}; rename one")
    columns: dict[str, None] = {}
    repeats = 0
    for name in names:
        unique = name
        while unique in columns:
            repeats += 1
            unique = f"{name}.{repeats}"
        columns[unique] = None
    return list(columns)


def fit_rows(path: Path, rows: Iterable[Row], width: int, advice: str) -> Iterator[Row]:
    """The rows that hold anything, each with exactly `width` cells."""
    for line, cells in rows:
        if len(cells) != width:
            if count_filled(cells[width:]):
                raise InputError(f"{place(path, line)}: more cells than the header's {width}; {advice}")
            cells = [*cells[:width], *[None] * (width - len(cells))]
        if any(cell is not None and str(cell).strip() for cell in cells):
            yield line, cells
