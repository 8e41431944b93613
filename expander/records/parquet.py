"""Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from expander.errors import InputError
from expander.records.header import Row, Table, find_header, missing_columns, name_columns

_ROWS_A_BATCH = 1024


def open_parquet(path: Path, required: Sequence[str]) -> Table:
    """The table in a Parquet file. Its cells are Arrow scalars, which keep their exact type."""
    with path.open("rb") as file, _blame(path):
        names = pq.read_schema(file).names
    if find_header([names], required) is None:
        raise missing_columns(path, required, names)
    return Table(name_columns(path, names, required), _read_rows(path))


def _read_rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as file, _blame(path):
        reader = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        batches = reader.iter_batches(_ROWS_A_BATCH, use_threads=False)
        yield from enumerate((row for batch in batches for row in zip(*batch.columns, strict=True)), 1)


@contextmanager
def _blame(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError):
        raise InputError(f"{path}: not a Parquet file, or damaged") from None
