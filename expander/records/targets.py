"""Which notes go to which output, in what format. Everything is checked here, before a model loads."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from expander.errors import InputError
from expander.records.cells import kind_of
from expander.records.formats import BINARY, Format, format_of, is_gzipped, refuse_unsupported
from expander.records.header import Dialect
from expander.records.lines import STANDARD_STREAM
from expander.records.outputs import check_writable, is_stream, refuse_overwriting
from expander.records.sources import Reading, Record, Source, list_files, open_source

Input = Path | Source
"""A file, which can be read twice, or a stream, which is opened once."""


@dataclass
class Survey:
    """What a first reading of the inputs found. Of a stream, only its first record is seen."""

    columns: dict[str, set[object]] = field(default_factory=dict)
    """Every field in order of appearance, with the kinds of its cells."""
    formats: set[Format] = field(default_factory=set)
    dialect: Dialect | None = None
    notes: int = 0
    characters: int = 0
    longest_note: int = 0
    complete: bool = True


@dataclass(frozen=True)
class Target:
    """One output and the inputs that it is made from."""

    path: Path
    format: Format
    inputs: Sequence[Input]
    reading: Reading
    survey: Survey

    def records(self) -> Iterator[Record]:
        for source in self.inputs:
            yield from (open_source(source, self.reading) if isinstance(source, Path) else source).records


@dataclass(frozen=True)
class Plan:
    targets: list[Target]
    folder: Path | None = None
    """Set when each input has an output of its own in this folder."""

    @property
    def work_folder(self) -> Path | None:
        """Where unfinished work lies: beside the output, unless that is a stream."""
        if self.folder:
            return self.folder / ".expander.partial"
        path = self.targets[0].path
        return None if is_stream(path) else path.resolve().with_name(f".{path.resolve().name}.partial")

    @property
    def characters(self) -> int | None:
        surveys = [target.survey for target in self.targets]
        return sum(s.characters for s in surveys) if all(s.complete for s in surveys) else None


def plan_outputs(
    inputs: Sequence[Input],
    output: str,
    kind: Format | None,
    reading: Reading,
    protected: Iterable[Path | None] = (),
) -> Plan:
    """Read every file once, so that a broken line stops the run now and not after hours of work."""
    path = Path(output)
    given = [source for source in inputs if isinstance(source, Path)]
    if _means_folder(output, given):
        if len(given) < len(inputs) or any(map(is_stream, given)):
            raise InputError(f"{path} is a folder, and this input has no file name; name a file to write")
        sources = _mirror(given, path, kind)
        refuse_overwriting(sources, [*sources.values(), *protected])
        return Plan([_target(name, kind, [file], reading) for name, file in sources.items()], path)
    files = [file for source in inputs for file in (list_files(source) if isinstance(source, Path) else [source])]
    refuse_overwriting([path], [*(file for file in files if isinstance(file, Path)), *protected])
    refuse_unsupported(path)
    if not is_stream(path):
        check_writable(path)
    return Plan([_target(path, kind, files, reading)])


def _means_folder(output: str, inputs: Sequence[Path]) -> bool:
    path = Path(output)
    if path == STANDARD_STREAM:
        return False
    if path.is_dir() or output.endswith("/"):
        return True
    return not path.exists() and format_of(path) is None and any(source.is_dir() for source in inputs)


def _mirror(inputs: Sequence[Path], folder: Path, kind: Format | None) -> dict[Path, Path]:
    """Each output in `folder`, and the file that it comes from."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    sources = defaultdict(list)
    for source in inputs:
        if source.resolve() == folder.resolve():
            raise InputError(f"the output would mix with the notes in {source}; write to another folder")
        for file in list_files(source, skipping=folder):
            name = Path(file.name) if file == source else file.relative_to(source)
            if kind not in (None, format_of(name)):
                name = (name.with_suffix("") if is_gzipped(name) else name).with_suffix(kind.suffix)
            sources[folder / name].append(file)
    for output, files in sources.items():
        if len(files) > 1:
            raise InputError(f"{files[0]} and {files[1]} would both be written to {output}; rename one")
    return {output: files[0] for output, files in sources.items()}


def _target(path: Path, kind: Format | None, inputs: Sequence[Input], reading: Reading) -> Target:
    named = format_of(path)
    if kind and named in BINARY and kind is not named:
        raise InputError(f"--format {kind} does not match the name {path}")
    kind = kind or named
    survey = Survey()
    opened = [_survey(source, reading, survey, typed=kind is not Format.JSONL) for source in inputs]
    if kind is None:
        kind = next(iter(survey.formats)) if len(survey.formats) == 1 else Format.JSONL
        kind = Format.CSV if kind in BINARY and is_stream(path) else kind
    if kind is Format.XLSX:
        from expander.records.workbooks import check_fits

        if is_stream(path):
            raise InputError("xlsx can only be written to a file; add -o FILE.xlsx")
        check_fits(survey.notes + 1, survey.longest_note)
    return Target(path, kind, opened, reading, survey)


def _survey(given: Input, reading: Reading, survey: Survey, *, typed: bool) -> Input:
    """Add one input to `survey`, and return the way to read it from its start."""
    source = open_source(given, reading) if isinstance(given, Path) else given
    survey.formats.add(source.format)
    survey.dialect = survey.dialect or source.dialect
    for name in source.columns:
        survey.columns.setdefault(name, set())
    if isinstance(given, Path) and not is_stream(given):
        for record in source.records:
            survey.notes += 1
            survey.characters += len(record.text or "")
            survey.longest_note = max(survey.longest_note, len(record.text or ""))
            for name, cell in record.fields.items() if typed else ():
                survey.columns.setdefault(name, set()).add(kind_of(cell))
        return given
    survey.complete = False
    first = list(islice(source.records, 1))
    for name in first[0].fields if first else ():
        survey.columns.setdefault(name, set()).add(str)
    return dataclasses.replace(source, records=chain(first, source.records))
