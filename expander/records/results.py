"""The fields that expanding adds to a record."""

from collections.abc import Collection

import msgspec

from expander.records.cells import as_json
from expander.records.header import fold_name
from expander.records.note import ExpandedNote
from expander.records.sources import Record

RESULT_FIELDS = ("expanded_text", "expansions", "uncertain")

Result = tuple[Record, ExpandedNote]


def kept_names(names: Collection[str]) -> list[str]:
    """Names under which an input's own fields survive beside the added ones.

    >>> kept_names(["id", "expansions", "input_expansions"])
    ['id', 'input_input_expansions', 'input_expansions']
    """
    kept: list[str] = []
    for name in names:
        if fold_name(name) in RESULT_FIELDS:
            while name in names or name in kept:
                name = f"input_{name}"
        kept.append(name)
    return kept


def added_values(record: Record, note: ExpandedNote) -> tuple[object, object, object]:
    """The values of `RESULT_FIELDS`. A missing note stays missing."""
    return None if record.text is None else note.expanded_text, note.expansions, note.uncertain


def encode_result(record: Record, note: ExpandedNote) -> bytes:
    """One line of JSON Lines, less its line ending."""
    names = (*kept_names(record.fields), *RESULT_FIELDS)
    values = (*(msgspec.Raw(as_json(cell)) for cell in record.fields.values()), *added_values(record, note))
    return msgspec.json.encode(dict(zip(names, values, strict=True)))
