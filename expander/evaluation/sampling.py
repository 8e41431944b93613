"""Drawing notes at random and exporting them as a review table."""

import heapq
import random
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from expander.errors import InputError
from expander.evaluation.formats.fields import has_spans_in_words, parse_cells, parse_fields
from expander.evaluation.formats.review import COLUMNS, review_rows
from expander.evaluation.gold import resolve_notes
from expander.evaluation.reading import as_written
from expander.evaluation.records import Origin
from expander.records.cells import as_text
from expander.records.delimited import defuse, format_rows
from expander.records.formats import Format, format_of
from expander.records.header import Dialect, fold_name
from expander.records.note import Note
from expander.records.outputs import atomic_output, check_writable, refuse_overwriting
from expander.records.sources import Reading, list_files, open_source

if TYPE_CHECKING:
    from expander import Expander

INSTRUCTIONS = """For the reviewer:
  A right expansion needs nothing.
  For a wrong one, or a "?", write the meaning in the column "correction".
  If the letters are not shorthand, write "leave". If you cannot tell, write "?".
  For a missed abbreviation, add a row with the note's id, the abbreviation and the correction."""
_DELIMITERS = {Format.CSV: ",", Format.TSV: "\t"}


class Sample(NamedTuple):
    notes: int
    ran_model: bool
    """If not, the predictions came with the notes."""


def export_review(
    notes: Path,
    output: Path,
    reading: Reading,
    make_expander: Callable[[], "Expander"],
    *,
    size: int,
    seed: int,
) -> Sample:
    """Write the table. A model runs only if the notes have no predictions, or have them only in words."""
    kind = format_of(output)
    if kind is not Format.XLSX and kind not in _DELIMITERS:
        raise InputError(f"{output}: a review table is .xlsx, .csv or .tsv")
    files = list_files(notes)
    refuse_overwriting([output], files)
    check_writable(output)
    if output.exists():
        raise InputError(f"{output} exists, and may hold a reviewer's work; remove it or name another file")
    rows = (row for file in files for row in _rows(file, reading))
    filled = ((number, row) for number, row in enumerate(rows, 1) if row["text"].strip())
    draw = random.Random(seed).random
    drawn = dict(sorted(heapq.nsmallest(size, filled, key=lambda _: draw())))
    if not drawn:
        raise InputError(f"{notes}: no notes")
    ids = [row.get("id", "").strip() for row in drawn.values()]
    if not all(ids) or len(set(ids)) < len(ids):  # a patient's id, say, does not tell notes apart
        ids = list(map(str, drawn))
    ran_model = any(
        has_spans_in_words(row) or row.keys().isdisjoint(("expansions", "expanded_text")) for row in drawn.values()
    )
    if ran_model:
        predicted = list(_expand(notes, drawn, make_expander()))
    else:
        placed = ((f"{notes}, note {number}", row) for number, row in drawn.items())
        records = [parse_fields(place, parse_cells(place, row), Origin.SYSTEM) for place, row in placed]
        predicted = resolve_notes(records, [row["text"] for row in drawn.values()])
    sources = (row.get("source", "") for row in drawn.values())
    _write(output, (row for each in zip(ids, sources, predicted, strict=True) for row in review_rows(*each)))
    return Sample(len(drawn), ran_model)


def _expand(notes: Path, drawn: Mapping[int, dict[str, str]], expander: "Expander") -> Iterator[Note]:
    """Nothing else places a workbook's uncertain sites. The result must be the one that the workbook shows."""
    results = expander.expand_many(row["text"] for row in drawn.values())
    for (number, row), result in zip(drawn.items(), results, strict=True):
        if row.get("expanded_text", result.expanded_text) != result.expanded_text:
            raise InputError(
                f"{notes}, note {number}: expanded again to find its sites, this note reads differently; "
                "give review the options that expand had, or expand to jsonl, csv or parquet"
            )
        yield result


def _rows(file: Path, reading: Reading) -> Iterator[dict[str, str]]:
    source = open_source(file, reading)
    for record in source.records:
        cells = {fold_name(name): as_text(cell) for name, cell in record.fields.items()} | {"text": record.text or ""}
        yield as_written(cells) if source.format in _DELIMITERS and "expansions" in cells else cells


def _write(output: Path, rows: Iterator[list[object]]) -> None:
    kind = format_of(output)
    with atomic_output(output) as file:
        if kind in _DELIMITERS:
            texts = ([defuse(as_text(cell)) for cell in row] for row in (COLUMNS, *rows))
            # Without the byte-order mark, Excel takes UTF-8 for the local code page.
            file.writelines(line.encode() for line in format_rows(texts, Dialect(_DELIMITERS[kind], True)))
        else:
            from expander.records.workbooks import write_workbook

            write_workbook(file, COLUMNS, rows, scratch=output.resolve().parent, wide=["text"])
