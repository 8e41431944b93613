"""Drawing notes at random and exporting them as a review table."""

import heapq
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from expander.errors import InputError
from expander.evaluation.formats.fields import parse_cells, parse_fields
from expander.evaluation.formats.review import COLUMNS, review_rows
from expander.evaluation.gold import resolve_notes
from expander.evaluation.reading import as_written
from expander.evaluation.records import Origin
from expander.records.cells import as_text
from expander.records.delimited import defuse, format_rows
from expander.records.formats import Format, format_of
from expander.records.header import Dialect, fold_name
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


def export_review(
    notes: Path,
    output: Path,
    reading: Reading,
    make_expander: Callable[[], "Expander"],
    *,
    size: int,
    seed: int,
) -> int:
    """Write the table and return its number of notes. A model runs only if they have no predictions."""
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
    texts = [row["text"] for row in drawn.values()]
    if all("expansions" in row or "expanded_text" in row for row in drawn.values()):
        placed = ((f"{notes}, note {number}", row) for number, row in drawn.items())
        records = [parse_fields(place, parse_cells(place, row), Origin.SYSTEM) for place, row in placed]
        predicted = resolve_notes(records, texts)
    else:
        predicted = list(make_expander().expand_many(texts))
    sources = (row.get("source", "") for row in drawn.values())
    _write(output, (row for each in zip(ids, sources, predicted, strict=True) for row in review_rows(*each)))
    return len(drawn)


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
