"""`expander adapt`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from expander.cli.options import ColumnOption, DictionaryOption, EncodingOption, ModelOption
from expander.cli.train import StepsOption, check_training_extra, resumable
from expander.errors import InputError


def adapt(
    notes: Annotated[Path, typer.Argument(metavar="NOTES", help="A file or folder of your own unlabelled notes.")],
    output: Annotated[
        Path, typer.Option("--output", metavar="DIR", help="Gets the table and the model. Both hold patient text.")
    ],
    list_only: Annotated[bool, typer.Option("--list-only", help="Write the table, and do not fine-tune.")] = False,
    min_notes: Annotated[
        int, typer.Option("--min-notes", metavar="N", min=1, help="List short forms that so many notes use.")
    ] = 3,
    steps: StepsOption = None,
    model: ModelOption = None,
    dictionary: DictionaryOption = None,
    lines: Annotated[bool, typer.Option("--lines", help="Each line of a text file is a note.")] = False,
    column: ColumnOption = "text",
    encoding: EncodingOption = "utf-8",
) -> None:
    """List your notes' unknown short forms, and fine-tune on the notes."""
    from expander.adaptation.adapting import TABLE_NAME, fine_tune, list_short_forms
    from expander.records.sources import Reading, list_files, open_source

    if not list_only:
        check_training_extra()
    if not (notes.is_file() or notes.is_dir()):
        raise InputError(f"{notes}: no such file or folder. The notes are read several times, so not from a pipe")
    files = list_files(notes, skipping=output)

    def read() -> Iterator[str]:
        for file in files:
            yield from (
                record.text or "" for record in open_source(file, Reading(column, encoding, lines=lines)).records
            )

    count = list_short_forms(read, output, dictionary, min_notes)
    if count is None:
        typer.echo(f"Kept {output / TABLE_NAME}, which may hold your edits. Delete it for a new list.", err=True)
    else:
        typer.echo(f"Listed {count:,} short forms in {output / TABLE_NAME}. Review it for --dictionary.", err=True)
    if not list_only:
        with resumable():
            fine_tune(read, output, dictionary, model, steps)
        typer.echo(f"Wrote the model to {output}. Pass that to --model, and guard it like the notes.", err=True)
