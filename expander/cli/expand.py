"""`expander expand`: notes in, notes with their shorthand written out."""

import sys
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from expander.cli import options
from expander.errors import InputError
from expander.inference.settings import MAX_WORKERS
from expander.records.formats import Format

if TYPE_CHECKING:
    from expander import Expander
    from expander.records.note import ExpandedNote
    from expander.records.targets import Input, Plan


def expand(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Files or folders of notes; - is standard input."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="Expand this text instead.")] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="OUT", help="A file or folder; - is standard output.")
    ] = "-",
    output_format: Annotated[
        Format | None,
        typer.Option("--format", help="Format of the output, if not that of OUT's name or of the input."),
    ] = None,
    input_format: Annotated[
        Format | None, typer.Option(metavar="FORMAT", help="Format of the input, if its name does not tell.")
    ] = None,
    column: options.ColumnOption = "text",
    lines: Annotated[bool, typer.Option("--lines", help="Take each line of plain text as a note of its own.")] = False,
    encoding: options.EncodingOption = "utf-8",
    model: options.ModelOption = None,
    dictionary: options.DictionaryOption = None,
    min_confidence: options.MinConfidenceOption = None,
    method: options.MethodOption = None,
    rewrite: options.RewriteOption = False,
    beams: options.BeamsOption = None,
    threshold: options.ThresholdOption = None,
    rounds: options.RoundsOption = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=MAX_WORKERS, help="Processes for a long run. Default: to suit the cores."),
    ] = None,
) -> None:
    """Write out the shorthand in notes.

    Reads text, JSON Lines, CSV, TSV, xlsx and Parquet. If a run with -o is interrupted, the same
    command goes on where it stopped.
    """
    from expander.dictionary.loading import load_dictionary
    from expander.records.lines import check_encoding
    from expander.records.sources import Reading
    from expander.records.targets import plan_outputs

    check_encoding(encoding)
    senses = load_dictionary(dictionary, encoding)
    reading = Reading(column, encoding, input_format, lines)
    plan = plan_outputs(_inputs(files, text, column), output, output_format, reading, protected=[dictionary])
    choice = options.ModelChoice(model, min_confidence, method, rewrite, beams, threshold, rounds)
    _run(plan, choice.load(senses), workers)


def _inputs(files: list[Path] | None, text: str | None, column: str) -> "list[Input]":
    from expander.records.lines import STANDARD_STREAM
    from expander.records.sources import text_source

    if text is not None:
        if files:
            raise InputError("give files or --text, not both")
        if column != "text":
            raise InputError("--text is one note, and has no --column; give a table as a file")
        return [text_source(text)]
    if not files and sys.stdin.isatty():
        raise InputError('give a file of notes, - for standard input, or --text "pt c/o sob"')
    return list(files or [STANDARD_STREAM])


def _run(plan: "Plan", expander: "Expander", workers: int | None) -> None:
    from importlib.metadata import version

    from expander.inference.groups import group_notes
    from expander.records.journal import expand_resuming
    from expander.records.runs import run_plan

    expand_many = partial(expander.expand_many, workers=workers)

    def report_resume(notes: int) -> None:
        print(f"Resumed: {notes:,} notes were done already.", file=sys.stderr)  # above any bar

    def expand_in(texts: Iterable[str], folder: Path | None) -> Iterable["ExpandedNote"]:
        if folder is None:
            notes = expand_many(texts)
        else:
            signature = f"{version('expander')} {expander.signature}"
            notes = expand_resuming(group_notes(texts), expand_many, signature, folder, report_resume)
        return stack.enter_context(closing(_with_progress(notes, plan.characters))) if show_progress else notes

    # A bar would garble results that go to the same screen.
    show_progress = sys.stderr.isatty() and not (plan.work_folder is None and sys.stdout.isatty())
    try:
        with ExitStack() as stack:
            run_plan(plan, expand_in)
    except KeyboardInterrupt:
        if plan.work_folder:
            typer.echo(f"Run the same command to go on, or delete {plan.work_folder}.", err=True)
        raise


def _with_progress(notes: Iterable["ExpandedNote"], characters: int | None) -> Generator["ExpandedNote", None, None]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as progress:
        task = progress.add_task("Expanding", total=characters)
        for count, note in enumerate(notes, 1):
            progress.update(task, advance=len(note.text), description=f"Notes: {count:,}")
            yield note
