"""`expander align`: the abbreviations that one text writes out in another."""

import json
from pathlib import Path
from typing import Annotated

import typer

from expander.cli import options
from expander.errors import InputError


def align(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL", help="The text with its shorthand.")],
    expanded: Annotated[str, typer.Argument(metavar="EXPANDED", help="The same text, written out.")],
    files: Annotated[
        bool, typer.Option("--files", help="Read both texts from the files so named; - is standard input.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    encoding: options.EncodingOption = "utf-8",
) -> None:
    """Print each abbreviation that EXPANDED writes out: start, end, abbreviation and expansion."""
    if files:
        if original == expanded == "-":
            raise InputError("only one of the two texts can come from standard input")
        original, expanded = _read_note(Path(original), encoding), _read_note(Path(expanded), encoding)
    elif _names_file(original) and _names_file(expanded):
        raise InputError("ORIGINAL and EXPANDED are texts, but both name files; add --files to read them")

    from alignment import extract_pairs

    for pair in extract_pairs(original, expanded):
        cells = (" ".join(str(cell).split()) for cell in pair)  # a tab in an expansion would start a column
        print(json.dumps(pair._asdict()) if as_json else "\t".join(cells))


def _names_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # a note is often longer than any file name can be
        return False


def _read_note(path: Path, encoding: str) -> str:
    from expander.records.lines import place, read_lines
    from expander.records.note import MAX_NOTE_CHARACTERS

    lines, size = [], 0
    for number, line in read_lines(path, encoding, MAX_NOTE_CHARACTERS):
        size += len(line)
        if size > MAX_NOTE_CHARACTERS:
            raise InputError(f"{place(path, number)}: a note may have {MAX_NOTE_CHARACTERS:,} characters")
        lines.append(line)
    return "".join(lines)
