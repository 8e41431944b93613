"""`python -m expander.beam`: `expander expand` for many machines."""

from dataclasses import asdict
from typing import Annotated

import typer

from expander.cli import options
from expander.errors import exit_on_bad_input, require_extra
from expander.inference.settings import choose_settings


def expand_on_beam(
    context: typer.Context,
    patterns: Annotated[list[str], typer.Option("--input", metavar="GLOB", help="JSON Lines files of notes.")],
    output: Annotated[str, typer.Option(metavar="DIR", help="A new folder for the results.")],
    column: options.ColumnOption = "text",
    encoding: options.EncodingOption = "utf-8",
    model: options.ModelOption = None,
    dictionary: options.DictionaryOption = None,
    min_confidence: options.MinConfidenceOption = None,
    method: options.MethodOption = None,
    rewrite: options.RewriteOption = False,
    beams: options.BeamsOption = None,
    threshold: options.ThresholdOption = None,
    rounds: options.RoundsOption = None,
) -> None:
    """Expand files of notes on any Beam runner. Other options go to Beam."""
    require_extra("beam", "apache_beam")
    from expander.beam.job import run_job
    from expander.beam.transform import ExpandNotes
    from expander.dictionary.loading import load_dictionary
    from expander.records.lines import check_encoding
    from expander.records.sources import Reading

    check_encoding(encoding)
    # Checked here, so that a slip does not wait for a cluster to start.
    settings = choose_settings(
        rewrite=rewrite, method=method, min_confidence=min_confidence, beams=beams, threshold=threshold, rounds=rounds
    )
    senses = load_dictionary(dictionary, encoding) if dictionary else None
    transform = ExpandNotes(model, dictionary=senses, **asdict(settings))
    run_job(patterns, output, transform, context.args, Reading(column, encoding))


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(expand_on_beam)
    with exit_on_bad_input():
        app(prog_name="python -m expander.beam")
