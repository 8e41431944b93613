"""Writing a file so that it is either whole or untouched."""

import gzip
import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from expander.errors import InputError
from expander.records.formats import is_gzipped
from expander.records.lines import STANDARD_STREAM, place

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def is_stream(path: Path) -> bool:
    """Whether `path` is a standard stream, a device or a pipe: it can be neither reread nor replaced."""
    if path == STANDARD_STREAM or str(path).startswith(_DESCRIPTORS):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Stop if an output is an input or another output, under any name or link. `-` is the standard stream."""
    read = {_identity(path, sys.stdin): path for path in inputs if path is not None}
    written: set[str] = set()
    for output in outputs:
        if (identity := _identity(output, sys.stdout)) is not None and identity in read:
            raise InputError(f"the output would overwrite {place(read[identity])}; write to another file")
        if (target := os.path.realpath(output)) in written and not is_stream(output):
            raise InputError(f"two outputs would both be written to {output}; give each its own file")
        written.add(target)


def _identity(path: Path, standard: IO[str]) -> tuple[int, int] | None:
    try:
        status = os.fstat(standard.fileno()) if path == STANDARD_STREAM else path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def check_writable(path: Path) -> None:
    """Stop before any work is done if the file `path` could not be written at its end."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def atomic_output(path: Path, scratch: Path | None = None) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only if the block ends well. A `.gz` name is gzipped.

    Until then it lies beside `path`, or in the folder `scratch`, with the permissions of the file that
    it will replace. `-`, devices and pipes are written directly.
    """
    with ExitStack() as stack:
        if path == STANDARD_STREAM:
            file: IO[bytes] = sys.stdout.buffer
            stack.callback(file.flush)
        elif is_stream(path):
            file = stack.enter_context(path.open("ab"))
        else:
            file = stack.enter_context(_replacement(path, scratch))
        if is_gzipped(path):  # with no name or time inside, so that equal runs give equal bytes
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        yield file


@contextmanager
def _replacement(path: Path, scratch: Path | None) -> Iterator[IO[bytes]]:
    check_writable(path)
    target = path.resolve()  # a link stays a link
    partial = (scratch or target.parent) / f".{secrets.token_hex(8)}.partial"
    old = target.stat() if target.exists() else None
    mode = 0o600 if old else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                _copy_permissions(old, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if path.stat().st_gid != old.st_gid:
        try:
            os.chown(path, -1, old.st_gid)
        except PermissionError:  # what the old group could read is not for ours
            mode &= ~stat.S_IRWXG
    path.chmod(mode)
