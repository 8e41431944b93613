"""`expander export`: a model in the form that another library reads."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from expander.errors import InputError


class Library(StrEnum):
    HUGGINGFACE = "huggingface"
    T5X = "t5x"


def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help='"bundled", a model folder, a T5X checkpoint or a hub id.')
    ],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder.")],
    to: Annotated[Library, typer.Option("--to", help="The library that will read it.")],
) -> None:
    """Write a model for Transformers or T5X."""
    with _new_folder(output) as folder:
        from expander.t5.huggingface import save_huggingface
        from expander.t5.model import load_model
        from expander.t5x.export import save_t5x

        save = save_huggingface if to is Library.HUGGINGFACE else save_t5x
        save(load_model(None if model == "bundled" else model), folder)
    typer.echo(f"Wrote {output}", err=True)


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path` only if the block ends well, and never in place of anything."""
    target = path.resolve()
    if target == Path.cwd() or (target.exists() and (not target.is_dir() or any(target.iterdir()))):
        raise InputError(f"{path} is in use; name a new folder")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    partial.mkdir()
    try:
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        partial.rename(target)  # fails if files have been put there meanwhile
    finally:
        shutil.rmtree(partial, ignore_errors=True)
