"""Cells pass through in the form that their file gave them. These turn one into a value or into text."""

from datetime import date, datetime, time, timedelta
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


def as_value(cell: Any) -> object:
    """The Python value of a piece of raw JSON or an Arrow scalar. Any other cell is one already."""
    if isinstance(cell, msgspec.Raw):
        try:
            return msgspec.json.decode(cell)
        except msgspec.DecodeError:  # 1e999 is valid JSON
            return bytes(cell).decode()
    if not is_arrow(cell):
        return cell
    try:
        return cell.as_py()
    except (ValueError, OverflowError):  # a time in nanoseconds, or past the year 9999
        return cell.cast("string").as_py()


def is_arrow(cell: object) -> bool:
    return hasattr(cell, "as_py")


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
    if isinstance(value, str | date | time | timedelta):
        return str(value)
    text = as_json(cell).decode()
    return text.strip('"')  # JSON spells bytes and UUIDs as strings


def kind_of(cell: Any) -> object:
    """What a typed column must be to hold this cell: an Arrow type, a Python type, or None for any."""
    if is_arrow(cell):
        return cell.type
    value = as_value(cell)
    if type(value) is int and not -(2**63) <= value < 2**63:
        return str
    return None if value is None else type(value)
