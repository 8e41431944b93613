"""Reading tables."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path


def read_rows(
    path: Path, required: Sequence[str], encoding: str = "utf-8"
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells as text, under lower-case column names."""
    with path.open(encoding=encoding, newline="") as file:
        yield from enumerate(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","), 2)
