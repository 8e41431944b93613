"""Reading a table from CSV, TSV, xlsx or Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from expander.records.cells import as_text
from expander.records.delimited import open_delimited
from expander.records.formats import Format, format_of, refuse_unsupported
from expander.records.header import Table, fold_name


def open_table(path: Path, required: Sequence[str], encoding: str = "utf-8", kind: Format | None = None) -> Table:
    """The table whose header has the `required` names. `kind` overrides what the file's name says."""
    refuse_unsupported(path)
    kind = kind or format_of(path)
    # These two libraries are slow to import, and the bundled dictionary is read at every start.
    if kind is Format.XLSX:
        from expander.records.workbooks import open_workbook

        return open_workbook(path, required)
    if kind is Format.PARQUET:
        from expander.records.parquet import open_parquet

        return open_parquet(path, required)
    return open_delimited(path, required, encoding, "\t" if kind is Format.TSV else ",")


def read_rows(path: Path, required: Sequence[str], encoding: str = "utf-8") -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells as text, under lower-case column names with `_` for spaces."""
    table = open_table(path, required, encoding)
    names = [fold_name(column) for column in table.columns]
    for line, cells in table.rows:
        yield line, dict(zip(names, map(as_text, cells), strict=True))
