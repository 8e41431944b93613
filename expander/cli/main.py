"""The command's entry point."""

import typer

from expander.cli.adapt import adapt
from expander.cli.align import align
from expander.cli.evaluate import evaluate, review
from expander.cli.expand import expand
from expander.cli.export import export
from expander.cli.lookup import lookup
from expander.cli.train import train
from expander.errors import exit_on_bad_input

app = typer.Typer(
    help="Write out the shorthand in clinical notes, and change nothing else.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold note text
    rich_markup_mode=None,
)
for command in (expand, lookup, evaluate, review, align, adapt, train, export):
    app.command()(command)


def main() -> None:
    with exit_on_bad_input():
        app()
