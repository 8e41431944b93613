"""Cells pass through in the form that their file gave them. These turn one into a value or into text."""

import json
from datetime import date, datetime, time

import msgspec

_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


def as_value(cell: object) -> object:
    """The Python value of a piece of raw JSON or an Arrow scalar. Any other cell is one already."""
    if isinstance(cell, msgspec.Raw):
        return json.loads(bytes(cell))
    return cell.as_py() if hasattr(cell, "as_py") else cell


def as_json(cell: object) -> bytes:
    return bytes(cell) if isinstance(cell, msgspec.Raw) else _ENCODER.encode(as_value(cell))


def as_text(cell: object) -> str:
    """What a cell looks like in CSV.

    >>> [as_text(cell) for cell in ("007", None, msgspec.Raw(b"1.50"), datetime(2024, 1, 2), [1])]
    ['007', '', '1.50', '2024-01-02', '[1]']
    """
    if type(cell) is str:
        return cell
    value = as_value(cell)
    if value is None:
        return ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, str | date | time):
        return str(value)
    return as_json(cell).decode()
