"""A run's output: a model folder, with all that is only needed to resume in one subfolder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from expander.errors import InputError

RUN_FOLDER = "training"


def prepare(output: Path) -> Path:
    """Make the folder for a run's own files, but never among someone else's."""
    folder = output / RUN_FOLDER
    if output.exists() and any(output.iterdir()) and not folder.is_dir():
        raise InputError(f"{output} is not empty and holds no earlier run; choose another --output")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def claim(output: Path, host: int) -> Iterator[Path]:
    """Keep other runs out of `output`, and give a scratch folder. It lies inside, since pairs may be private."""
    folder = prepare(output)
    try:
        lock = FileLock(folder / f"host-{host}.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {output}") from None
    with lock:
        scratch = folder / f"scratch-{host}"
        shutil.rmtree(scratch, ignore_errors=True)  # a killed run's
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch)
