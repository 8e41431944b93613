"""The kinds of file that hold notes, and how a file's name tells which it is."""

from enum import StrEnum
from pathlib import Path

from expander.errors import InputError


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    HTML = "html"

    @property
    def suffix(self) -> str:
        return ".txt" if self is Format.TEXT else f".{self}"


TABLES = (Format.CSV, Format.TSV, Format.XLSX, Format.PARQUET)
BINARY = (Format.XLSX, Format.PARQUET)
_BY_SUFFIX = {kind.suffix: kind for kind in Format} | {
    ".text": Format.TEXT,
    ".md": Format.TEXT,
    ".json": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".tab": Format.TSV,
    ".xlsm": Format.XLSX,
    ".pq": Format.PARQUET,
    ".htm": Format.HTML,
}
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".doc", ".docx", ".rtf", ".pdf", ".zip", ".bz2", ".xz", ".zst")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """The suffix that names the format, in lower case and under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> Format | None:
    """The format that a file's name promises, if any.

    >>> format_of(Path("Notes.JSONL.gz")).value, format_of(Path("notes"))
    ('jsonl', None)
    """
    return _BY_SUFFIX.get(suffix_of(path))


def refuse_unsupported(path: Path) -> None:
    """Stop at a well-known format that would otherwise be taken for plain text."""
    if suffix_of(path) in _UNSUPPORTED or (is_gzipped(path) and format_of(path) in BINARY):
        raise InputError(
            f"{path}: this kind of file is not supported; use .txt, .jsonl, .csv or .tsv "
            "(each also as .gz), .xlsx or .parquet"
        )
