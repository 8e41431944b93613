"""A note as named fields: a line of JSON Lines or a row of a table, under our names or the paper's."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from expander.errors import InputError
from expander.evaluation.formats.paper import locate_labels
from expander.evaluation.records import Origin, Record
from expander.records.note import LEAVE, Expansion, Uncertain

MAX_SPAN_CHARACTERS = 100
"""A span over a whole passage would be credited with every meaning that it mentions."""
OTHER_NAMES = {
    "input_id": "id",
    "raw_input": "text",
    "abbreviated_snippet": "text",
    "model_output": "expanded_text",
}
_OUTPUTS = ("expansions", "uncertain")


class _Span(Struct, frozen=True, gc=False):
    start: int
    end: int
    abbreviation: str = ""
    expansion: str | None = None
    expansions: tuple[str, ...] | None = None
    other_wordings: tuple[str, ...] = ()
    confidence: float | None = None
    optional: bool | None = False


class _Fields(Struct, frozen=True, gc=False):
    id: str | int | None = None
    text: str | None = None
    source: str | int | None = None
    labels: list[_Span] | None = None
    label: object = None
    expansions: list[_Span] | None = None
    uncertain: tuple[Uncertain, ...] | None = None
    expanded_text: str | None = None
    labelled_only: bool | None = False
    signature: object = None


def has_spans_in_words(cells: Mapping[str, str]) -> bool:
    """Whether this is a row of a workbook from `expand`, which describes its sites and gives no offsets."""
    return "expanded_text" in cells and any(cells.get(name, "").strip()[:1] not in ("", "[") for name in _OUTPUTS)


def parse_cells(place: str, cells: Mapping[str, str]) -> dict[str, object]:
    """A table's row as fields. Its lists of spans are JSON."""
    fields: dict[str, object] = dict(cells)
    if has_spans_in_words(cells):  # the aligner finds the expansions again
        fields = {name: cell for name, cell in cells.items() if name not in _OUTPUTS}
    for name in ("labels", *_OUTPUTS):
        if name in fields:
            try:
                fields[name] = msgspec.json.decode(cells[name].strip() or "[]")
            except (msgspec.DecodeError, RecursionError):
                raise InputError(f"{place}: the column {name!r} does not hold a JSON list of spans") from None
    fields["labelled_only"] = cells.get("labelled_only", "").strip().lower() in ("true", "yes", "1")
    return fields


def parse_fields(place: str, fields: Mapping[str, object], prefer: Origin, column: str = "text") -> Record:
    """`prefer` chooses where a note has both labels and predictions, as expanded gold does."""
    named = {ours: fields[name] for name, ours in OTHER_NAMES.items() if name in fields} | dict(fields)
    if column in fields:
        named["text"] = fields[column]
    try:
        row = msgspec.convert(named, _Fields, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {str(error).replace('`$.', '`')}") from None
    has_output = row.expansions is not None or row.expanded_text is not None
    spans: tuple[Expansion, ...] | None
    origin = Origin.LABELS
    if has_output and (prefer is Origin.SYSTEM or (row.labels is None and "raw_input" not in fields)):
        origin, spans = Origin.SYSTEM, None if row.expansions is None else _spans(place, row.expansions)
    elif row.labels is not None:
        spans = _spans(place, row.labels)
    elif isinstance(row.label, str) and row.text is not None:
        spans = locate_labels(place, row.text, row.label)
    else:
        raise InputError(f'{place}: a note needs "labels", "expansions" or "expanded_text"')
    return Record(
        place,
        id=None if row.id is None else str(row.id).strip() or None,
        text=row.text,
        spans=spans,
        uncertain=(row.uncertain or ()) if origin is Origin.SYSTEM else (),
        expanded_text=row.expanded_text,
        source="" if row.source is None else str(row.source).strip(),
        origin=origin,
        labelled_only=bool(row.labelled_only),
        signature=row.signature if isinstance(row.signature, str) else "",
    )


def _spans(place: str, spans: list[_Span]) -> tuple[Expansion, ...]:
    return tuple(_expansion(place, span) for span in spans)


def _expansion(place: str, span: _Span) -> Expansion:
    wordings = span.expansions if span.expansion is None else (span.expansion, *(span.expansions or ()))
    if wordings is None and not span.optional:
        raise InputError(f'{place}: the span at {span.start}-{span.end} has no "expansion" or "expansions"')
    if span.end - span.start > MAX_SPAN_CHARACTERS:
        raise InputError(
            f"{place}: the span at {span.start}-{span.end} is longer than {MAX_SPAN_CHARACTERS} characters; "
            'give a rewritten note as "expanded_text"'
        )
    first, *others = wordings or (LEAVE,)
    return Expansion(
        span.start,
        span.end,
        span.abbreviation,
        first.strip(),
        span.confidence,
        other_wordings=(*others, *span.other_wordings),
        optional=bool(span.optional),
    )
