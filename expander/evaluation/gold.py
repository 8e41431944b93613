"""Loading a test set, and matching a file of predictions to it note for note."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from expander.dictionary.loading import bundled_dictionary
from expander.errors import InputError
from expander.evaluation.equivalents import Equivalents, read_groups
from expander.evaluation.reading import Layout, read_records
from expander.evaluation.records import Gold, GoldNote, Origin, Record, Run, checked_note
from expander.records.note import MAX_NOTE_CHARACTERS, Expansion, Note

_DEFAULT_LAYOUT = Layout()


def load_gold(
    path: str | Path,
    layout: Layout = _DEFAULT_LAYOUT,
    *,
    equivalents: str | Path | None = None,
    labelled_only: bool = False,
) -> Gold:
    """`labelled_only` says that the notes hold shorthand without labels, which is not to be scored."""
    records = read_records(Path(path), Origin.LABELS, layout)
    texts = []
    for record in records:
        if record.text is None:
            raise InputError(f"{record.place}: no {layout.column!r}; name the note's field with --column")
        texts.append(record.text)
    notes = (
        GoldNote(
            record.id or str(number), note, record.source, labelled_only or record.labelled_only, record.place
        )
        for number, (record, note) in enumerate(zip(records, _notes(records, texts), strict=True), 1)
    )
    gold = Gold(
        Path(path).resolve().name, tuple(notes), records[0].id is not None, records[0].origin is Origin.REVIEW
    )
    return (
        gold
        if equivalents is None
        else Equivalents(read_groups(Path(equivalents), layout.encoding)).widen_all(gold)
    )


def load_run(
    path: str | Path, gold: Gold, layout: Layout = _DEFAULT_LAYOUT, *, as_labels: bool = False
) -> Run:
    """Another system's predictions, or a second labelling. Any mismatch with the gold is an error."""
    path = Path(path)
    records = read_records(path, Origin.LABELS if as_labels else Origin.SYSTEM, layout)
    by_id = records[0].id is not None and (gold.has_ids or gold.notes[0].id in {each.id for each in records})
    matched = (_match_by_id if by_id else _match_by_order)(path, records, gold)
    for record, note in zip(matched, gold.notes, strict=True):
        if record.text is not None and record.text != note.note.text:
            raise InputError(f"{record.place}: the text differs from that of {note.place}")
    notes = _notes(matched, [note.note.text for note in gold.notes])
    signature = f"{path.name} ({records[0].signature})" if records[0].signature else path.name
    return Run(signature, notes, is_labelling=records[0].origin is not Origin.SYSTEM)


def _match_by_id(path: Path, records: Sequence[Record], gold: Gold) -> list[Record]:
    unclaimed = {record.id: record for record in records}
    for note in gold.notes:
        if note.id not in unclaimed:
            raise InputError(f"{path} has nothing for {note.place} (id {note.id[:60]!r})")
    matched = [unclaimed.pop(note.id) for note in gold.notes]
    if unclaimed and not gold.from_review:  # a review is a sample of the predictions
        extra = next(iter(unclaimed.values()))
        raise InputError(f"{extra.place}: the id {str(extra.id)[:60]!r} is not in {gold.name}")
    return matched


def _match_by_order(path: Path, records: Sequence[Record], gold: Gold) -> list[Record]:
    if gold.from_review:  # notes without ids were numbered when the sample was drawn
        return _match_by_id(
            path, [replace(each, id=str(number)) for number, each in enumerate(records, 1)], gold
        )
    if len(records) != len(gold.notes):
        shorter = min(len(records), len(gold.notes))
        first_unmatched = (records if len(records) > shorter else gold.notes)[shorter].place
        raise InputError(
            f"{path} has {len(records):,} notes and {gold.name} has {len(gold.notes):,}; "
            f"without ids they are matched in order, and {first_unmatched} has no match"
        )
    return list(records)


def _notes(records: Sequence[Record], texts: Sequence[str]) -> list[Note]:
    aligned = iter(
        _align([(each, text) for each, text in zip(records, texts, strict=True) if each.spans is None])
    )
    return [
        checked_note(
            record.place, text, next(aligned) if record.spans is None else record.spans, record.uncertain
        )
        for record, text in zip(records, texts, strict=True)
    ]


def _align(unaligned: Sequence[tuple[Record, str]]) -> list[list[Expansion]]:
    """The spans that explain each expanded text. The aligner sees the dictionary, and never the labels."""
    if not unaligned:
        return []
    from alignment import extract_pairs_many  # Numba is slow to import

    for record, text in unaligned:
        if max(len(text), len(record.expanded_text or "")) > MAX_NOTE_CHARACTERS:
            raise InputError(f"{record.place}: a note may have {MAX_NOTE_CHARACTERS:,} characters")
    senses = {key: entry.expansions for key, entry in bundled_dictionary().entries.items()}
    found = extract_pairs_many(
        (text for _, text in unaligned), (record.expanded_text or "" for record, _ in unaligned), senses
    )
    return [[Expansion(*pair) for pair in pairs] for pairs in found]
