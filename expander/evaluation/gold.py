"""Loading a test set, and matching a file of predictions to it note for note."""

from collections.abc import Mapping, Sequence
from pathlib import Path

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
        GoldNote(record.id or str(number), note, record.source, labelled_only or record.labelled_only, record.place)
        for number, (record, note) in enumerate(zip(records, resolve_notes(records, texts), strict=True), 1)
    )
    gold = Gold(Path(path).resolve().name, tuple(notes), bool(_by_id(records)), records[0].origin is Origin.REVIEW)
    return gold if equivalents is None else Equivalents(read_groups(Path(equivalents), layout.encoding)).widen_all(gold)


def load_run(path: str | Path, gold: Gold, layout: Layout = _DEFAULT_LAYOUT, *, as_labels: bool = False) -> Run:
    """Another system's predictions, or a second labelling. Any mismatch with the gold is an error."""
    path = Path(path)
    records = read_records(path, Origin.LABELS if as_labels else Origin.SYSTEM, layout)
    matched = _match(path, records, gold)
    for record, note in zip(matched, gold.notes, strict=True):
        if record.text is not None and record.text.rstrip() != note.note.text.rstrip():
            raise InputError(f"{record.place}: the text differs from that of {note.place}")
    notes = resolve_notes(matched, [note.note.text for note in gold.notes])
    signature = f"{path.name} ({records[0].signature})" if records[0].signature else path.name
    return Run(signature, notes, is_labelling=records[0].origin is not Origin.SYSTEM)


def _match(path: Path, records: Sequence[Record], gold: Gold) -> list[Record]:
    if gold.from_review and records[0].text is not None:  # a sample, perhaps of notes with no ids
        by_text = {record.text or "": record for record in records}
        return [_claim(by_text, note.note.text, path, note) for note in gold.notes]
    by_id = _by_id(records)
    known = {note.id for note in gold.notes}
    if not by_id or not (gold.has_ids or known == by_id.keys()):  # a saved run has the gold's numbers as ids
        return _match_by_order(path, records, gold)
    matched = [_claim(by_id, note.id, path, note) for note in gold.notes]
    for note_id, record in by_id.items():
        if note_id not in known and not gold.from_review:
            raise InputError(f"{record.place}: this note's id is not in {gold.name}")
    return matched


def _claim(records: Mapping[str, Record], key: str, path: Path, note: GoldNote) -> Record:
    if key not in records:
        raise InputError(f"{path} has no note that matches {note.place}")
    return records[key]


def _by_id(records: Sequence[Record]) -> dict[str, Record]:
    """Empty for a file without ids."""
    found: dict[str, Record] = {}
    for record in records:
        if (record.id is None) != (records[0].id is None):
            raise InputError(f"{record.place}: some notes of this file have an id, and some have none")
        if record.id is not None and found.setdefault(record.id, record) is not record:
            raise InputError(f"{record.place}: the same id as {found[record.id].place}")
    return found


def _match_by_order(path: Path, records: Sequence[Record], gold: Gold) -> list[Record]:
    if all(each.spans is None and not (each.expanded_text or "").strip() for each in records[len(gold.notes) :]):
        records = records[: len(gold.notes)]  # blank lines after the last note
    if len(records) != len(gold.notes):
        shorter = min(len(records), len(gold.notes))
        first_unmatched = (records if len(records) > shorter else gold.notes)[shorter].place
        raise InputError(
            f"{path} has {len(records):,} notes and {gold.name} has {len(gold.notes):,}; "
            f"without ids they are matched in order, and {first_unmatched} has no match"
        )
    return list(records)


def resolve_notes(records: Sequence[Record], texts: Sequence[str]) -> list[Note]:
    """Each text with its record's spans, checked. The aligner supplies them where a record has none."""
    aligned = iter(_align([(each, text) for each, text in zip(records, texts, strict=True) if each.spans is None]))
    return [
        checked_note(record.place, text, next(aligned) if record.spans is None else record.spans, record.uncertain)
        for record, text in zip(records, texts, strict=True)
    ]


def _align(unaligned: Sequence[tuple[Record, str]]) -> list[list[Expansion]]:
    """The spans that explain each expanded text.

    The aligner sees neither the labels nor the dictionary, which would trim a wrong answer to a listed one.
    """
    if not unaligned:
        return []
    from alignment import extract_pairs_many  # Numba is slow to import

    for record, text in unaligned:
        if max(len(text), len(record.expanded_text or "")) > MAX_NOTE_CHARACTERS:
            raise InputError(f"{record.place}: a note may have {MAX_NOTE_CHARACTERS:,} characters")
    found = extract_pairs_many((text for _, text in unaligned), (record.expanded_text or "" for record, _ in unaligned))
    return [[Expansion(*pair) for pair in pairs] for pairs in found]
