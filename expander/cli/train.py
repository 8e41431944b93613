"""`expander train`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from expander.cli.options import DictionaryOption
from expander.errors import InputError, require_extra

StepsOption = Annotated[int | None, typer.Option("--steps", metavar="N", min=1, help="Train for so many steps.")]
WorkersOption = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=0, help="Processes that make batches. Default: to suit the device."),
]
INTERRUPTED = 130


def train(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE.toml", help="Such as configs/smoke.toml.")],
    data: Annotated[Path, typer.Option("--data", metavar="DIR", help="Pairs, as wsrs writes them.")],
    output: Annotated[Path, typer.Option("--output", metavar="DIR", help="The model folder to write or resume.")],
    model: Annotated[
        str | None, typer.Option("--model", metavar="DIR_OR_HUB_ID", help="Start from this T5, not the recipe's.")
    ] = None,
    teacher: Annotated[str | None, typer.Option("--teacher", metavar="DIR", help="Distil from this model.")] = None,
    dictionary: DictionaryOption = None,
    steps: StepsOption = None,
    gold: Annotated[
        list[Path] | None,
        typer.Option("--gold", metavar="FILE", help="Labelled notes to score for the model card. May be repeated."),
    ] = None,
    finish: Annotated[
        bool, typer.Option("--finish", help="Take no more steps: make the model from the latest checkpoint.")
    ] = False,
    workers: WorkersOption = None,
    shards: Annotated[
        int, typer.Option("--shards", metavar="N", min=1, help="Split each parameter over so many devices.")
    ] = 1,
    coordinator: Annotated[
        str | None,
        typer.Option(
            "--coordinator",
            metavar="HOST:PORT",
            help='For several hosts: the address of host 0, or "cluster" to ask Slurm, MPI or the TPU slice.',
        ),
    ] = None,
    hosts: Annotated[int | None, typer.Option("--hosts", metavar="N", help="How many hosts there are.")] = None,
    host: Annotated[int | None, typer.Option("--host", metavar="N", help="Which this one is, from 0.")] = None,
) -> None:
    """Train a model on pairs. Run the same command again to resume."""
    check_training_extra()
    from msgspec.structs import replace

    from expander.training import run
    from expander.training.devices import join_hosts
    from expander.training.recipe import load_recipe

    read = load_recipe(recipe)
    settings = replace(
        read,
        model=replace(read.model, start=model or read.model.start),
        data=replace(read.data, dictionary=str(dictionary or read.data.dictionary)),
        loss=replace(read.loss, teacher=teacher or read.loss.teacher),
        optimizer=replace(read.optimizer, steps=steps or read.optimizer.steps),
        card=replace(read.card, gold=(*read.card.gold, *map(str, gold or ()))),
    )
    if coordinator:
        join_hosts(coordinator, hosts, host)
    elif (hosts, host) != (None, None):
        raise InputError("--hosts and --host need --coordinator")
    with resumable():
        history = run.train(settings, data, output, run.Machine(shards, workers), finish=finish)
    typer.echo(f"Wrote the model of step {history.step:,} and its card to {output}", err=True)


def check_training_extra() -> None:
    require_extra("train", "optax", "orbax", "tensorboardX")


@contextmanager
def resumable() -> Iterator[None]:
    """Say how to go on if training is interrupted."""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Interrupted. The same command resumes from the latest checkpoint.", err=True)
        sys.exit(INTERRUPTED)
