"""The record of finished work that lets an interrupted run go on.

Results are saved a group of notes at a time, under a hash of those notes and of everything else that
decides their results. A new run replays groups for as long as the hashes match and expands the rest.
So it needs no knowledge of what changed, and since its groups are those of an unbroken run, so are its bytes.
"""

import hashlib
import os
import shutil
import stat
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

import filelock
import msgspec

from expander.errors import InputError
from expander.records.note import ExpandedNote

FORMAT_VERSION = 1
_FRAME = struct.Struct("<32sI")  # a group's hash, and the length of the compressed results that follow
_RESULTS = msgspec.msgpack.Decoder(list[ExpandedNote])
_JOURNAL, _LOCK = "journal", "lock"

Expand = Callable[[Iterable[str]], Iterable[ExpandedNote]]


@contextmanager
def work_folder(path: Path) -> Iterator[Path]:
    """A private folder for one run at a time, which outlives the run only if that is cut off."""
    path.mkdir(mode=0o700, exist_ok=True)
    status = path.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise InputError(f"{path} is in the way and is not this user's folder; remove it")
    lock = filelock.FileLock(path / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing this output (it holds {path})") from None
    try:
        for leftover in path.iterdir():
            if leftover.name not in (_JOURNAL, _LOCK):
                leftover.unlink()
        yield path
    except InputError:  # the same command would only fail again
        shutil.rmtree(path)
        raise
    else:
        shutil.rmtree(path)
    finally:
        lock.release()


def expand_resuming(
    groups: Iterable[list[str]],
    expand: Expand,
    signature: str,
    folder: Path,
    on_resume: Callable[[int], None],
) -> Iterator[ExpandedNote]:
    """What `expand` gives for the notes of `groups`. `on_resume` hears how many were done already."""

    def key(group: list[str]) -> bytes:
        return hashlib.sha256(msgspec.msgpack.encode((FORMAT_VERSION, signature, group))).digest()

    groups = iter(groups)
    replayed = 0
    with (folder / _JOURNAL).open("a+b") as journal:
        journal.seek(0)
        for group in groups:
            start = journal.tell()
            if (notes := _read_frame(journal, key(group))) is None:
                journal.truncate(start)
                groups = chain([group], groups)
                break
            replayed += len(notes)
            yield from notes
        if replayed:
            on_resume(replayed)
        for group, notes in _expand_groups(groups, expand):
            packed = zlib.compress(msgspec.msgpack.encode(notes), level=1)
            journal.write(_FRAME.pack(key(group), len(packed)) + packed)
            journal.flush()
            yield from notes


def _read_frame(journal: IO[bytes], key: bytes) -> list[ExpandedNote] | None:
    """The next results, unless they are for other notes or were not written whole."""
    try:
        saved_key, length = _FRAME.unpack(journal.read(_FRAME.size))
        return _RESULTS.decode(zlib.decompress(journal.read(length))) if saved_key == key else None
    except (struct.error, zlib.error, msgspec.DecodeError):
        return None


def _expand_groups(groups: Iterable[list[str]], expand: Expand) -> Iterator[tuple[list[str], list[ExpandedNote]]]:
    """Each group with its results, from one call of `expand`, which is free to read ahead."""
    waiting: deque[list[str]] = deque()

    def texts() -> Iterator[str]:
        for group in groups:
            waiting.append(group)
            yield from group

    notes = iter(expand(texts()))
    for first in notes:
        group = waiting.popleft()
        yield group, [first, *islice(notes, len(group) - 1)]
