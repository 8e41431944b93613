"""Parquet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from expander.errors import InputError
from expander.records.cells import as_text, as_value
from expander.records.header import Row, Table, find_header, missing_columns, name_columns

_ROWS_A_BATCH = 256
_BYTES_A_ROW_GROUP = 16_000_000
_SITE = [("start", pa.int32()), ("end", pa.int32()), ("abbreviation", pa.string())]
_READING = [("expansion", pa.string()), ("confidence", pa.float64())]
RESULT_TYPES = {
    "expanded_text": pa.string(),
    "expansions": pa.list_(
        pa.struct([*_SITE, *_READING, ("expanded_start", pa.int32()), ("expanded_end", pa.int32())])
    ),
    "uncertain": pa.list_(pa.struct([*_SITE, ("candidates", pa.list_(pa.struct(_READING)))])),
}
_TYPES: dict[frozenset[object], pa.DataType] = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({datetime}): pa.timestamp("us"),
}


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


def column_type(kinds: Set[object]) -> pa.DataType:
    """The type for a column whose cells are of these kinds (see `kind_of`). Anything mixed becomes text."""
    kinds = frozenset(kinds - {None})
    if len(kinds) == 1 and isinstance(only := next(iter(kinds)), pa.DataType):
        return only
    return _TYPES.get(kinds, pa.string())


def write_parquet(file: IO[bytes], types: Mapping[str, pa.DataType], rows: Iterable[Sequence[object]]) -> None:
    schema = pa.schema(types.items())
    rows = iter(rows)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        group, size = [], 0
        while batch := list(islice(rows, _ROWS_A_BATCH)):
            arrays = map(_array, zip(*batch, strict=True), schema)
            group.append(pa.record_batch(list(arrays), schema=schema))
            if (size := size + group[-1].nbytes) > _BYTES_A_ROW_GROUP:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        writer.write_table(pa.Table.from_batches(group, schema))


def _array(cells: Sequence[Any], field: pa.Field) -> pa.Array:
    def convert(cell: Any) -> object:
        if isinstance(cell, pa.Scalar) and cell.type == field.type:
            return cell
        value = as_value(cell)
        return as_text(cell) if value is not None and field.type == pa.string() else value

    try:
        return pa.array(list(map(convert, cells)), field.type)
    except pa.ArrowException:  # a long whole number among fractions would lose digits
        raise InputError(f"the column {field.name!r} does not fit Parquet's {field.type}; write jsonl") from None
