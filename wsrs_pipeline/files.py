"""Which files a job reads, for which source and in which format."""

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import NamedTuple

from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.filesystems import FileSystems

from expander.errors import InputError
from wsrs_pipeline.recipe import Recipe, Source

_FORMATS = {".txt": "lines", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet"}


class InputFile(NamedTuple):
    path: str
    size: int
    source: int
    format: str
    text_field: str

    @property
    def pattern(self) -> str:
        """Beam's readers take every path for a glob, and would silently skip "notes [1].txt"."""
        return glob.escape(self.path)


def find_files(recipe: Recipe, inputs: Sequence[str]) -> list[InputFile]:
    """Give each source its files. A source with none is an error, as is a file with no source."""
    unclaimed = {file.path: file for pattern in inputs for file in _match(pattern)}
    claimed: dict[str, InputFile] = {}
    for number, source in sorted(enumerate(recipe.sources), key=lambda item: _takes_the_rest(item[1])):
        if source.tfds:
            continue
        if source.path:
            files = _match(source.path)
        else:
            files = [file for file in unclaimed.values() if fnmatchcase(_name(file), source.files or "*")]
        if not files and (source.files or len(recipe.sources) == 1):
            raise InputError(f"source {source.name!r} needs --input files named {source.files or '*'}")
        for file in files:
            unclaimed.pop(file.path, None)
            kind = _format_of(file) if source.format == "auto" else source.format
            if kind is None:
                raise InputError(
                    f"{file.path}: not one of {', '.join(_FORMATS)}, gzipped or not; "
                    "narrow the glob, or give its source a `format`"
                )
            claimed.setdefault(file.path, InputFile(file.path, file.size_in_bytes, number, kind, source.text_field))
    if unclaimed:
        raise InputError(f"{min(unclaimed)}: no source of the recipe takes this file")
    if not claimed and not any(source.tfds for source in recipe.sources):
        raise InputError("there is nothing to read: give --input")
    return sorted(claimed.values())


def _is_folder(path: str) -> bool:
    return path.endswith("/") if FileSystems.get_scheme(path) else Path(path).is_dir()


def matches(pattern: str) -> list[FileMetadata]:
    return list(FileSystems.match([pattern])[0].metadata_list)


def _match(pattern: str) -> list[FileMetadata]:
    """The files of a glob, or those of a folder that are in a known format."""
    if not FileSystems.get_scheme(pattern):
        pattern = str(Path(pattern).expanduser().absolute())
    if _is_folder(pattern):
        files = [file for file in matches(FileSystems.join(glob.escape(pattern), "*")) if _format_of(file)]
    else:
        files = matches(glob.escape(pattern)) or matches(pattern)
    if not files:
        raise InputError(f"{pattern} matches no file of text")
    return files


def _takes_the_rest(source: Source) -> bool:
    return not (source.files or source.path or source.tfds)


def _name(file: FileMetadata) -> str:
    return PurePath(file.path).name


def _format_of(file: FileMetadata) -> str | None:
    name = _name(file).lower().removesuffix(".gz")
    kind = _FORMATS.get(PurePath(name).suffix)
    return "marked" if kind == "lines" and name.startswith("marked") else kind
