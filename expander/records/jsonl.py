"""Reading JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from expander.errors import InputError
from expander.records.lines import BYTE_ORDER_MARK, place

Shape = TypeVar("Shape")


def parse_json_lines(lines: Iterable[tuple[int, str]], path: Path, shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
    """Each line's number and its object as a `shape`: a struct, or `dict`. Blank lines are skipped."""
    decoder = msgspec.json.Decoder(shape)
    for number, line in lines:
        line = line.removeprefix(BYTE_ORDER_MARK)  # on any line, since files get concatenated
        if not line.strip():
            continue
        try:
            yield number, decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{place(path, number)}: {_explain(error, line)}") from None


def _explain(error: Exception, line: str) -> str:
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if line.lstrip().startswith("[") or line.strip() == "{":
        return "JSON Lines has one whole object on each line; convert the file with: jq -c '.[]'"
    if isinstance(error, msgspec.ValidationError):
        return str(error).replace("`$.", "`")
    return f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}"
