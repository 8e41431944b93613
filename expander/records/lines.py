"""The lines of a text file, a gzipped one or standard input."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from expander.errors import InputError
from expander.records.formats import is_gzipped

STANDARD_STREAM = Path("-")
BYTE_ORDER_MARK = "\ufeff"
MAX_LINE_CHARACTERS = 64_000_000
"""Room for the longest note with every character escaped, and for other fields."""


def place(path: Path, line: int | None = None) -> str:
    """How a message names a file and a line in it.

    >>> place(Path("-"), 3)
    'standard input, line 3'
    """
    name = "standard input" if path == STANDARD_STREAM else str(path)
    return name if line is None else f"{name}, line {line}"


def read_lines(path: Path, encoding: str = "utf-8", limit: int = MAX_LINE_CHARACTERS) -> Iterator[tuple[int, str]]:
    """Each line's number and its text, with its line ending and any byte-order mark."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as binary:
        yield from decode_lines(binary, path, encoding, limit)


def decode_lines(
    binary: IO[bytes], path: Path, encoding: str = "utf-8", limit: int = MAX_LINE_CHARACTERS
) -> Iterator[tuple[int, str]]:
    """`read_lines` for a stream that is already open, and stays so. `path` is its name."""
    check_encoding(encoding)
    text = io.TextIOWrapper(
        gzip.GzipFile(fileobj=binary, mode="rb") if is_gzipped(path) else binary, encoding, newline=""
    )
    number = 1
    try:
        while line := text.readline(limit + 1):
            if len(line) > limit:
                raise InputError(f"{place(path, number)}: longer than the limit of {limit:,} characters")
            yield number, line
            number += 1
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):  # decoding runs a block ahead of the lines
            number += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise InputError(
            f"{place(path, number)}: not {encoding} text; name its encoding with --encoding "
            "(from Windows, often cp1252 or utf-16)"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{place(path, number)}: not gzip, or damaged or cut short") from None
    finally:
        if not binary.closed:
            text.detach()


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252, latin-1 or utf-16") from None
