"""The file of the Clinical Abbreviation Sense Inventory (Moon, Pakhomov and Melton).

A row is `short form|sense|surface|start|end (inclusive)|section|text`, and labels one abbreviation.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from msgspec.structs import replace

from expander.dictionary.loading import bundled_dictionary
from expander.errors import InputError
from expander.evaluation.equivalents import Equivalents, read_groups
from expander.evaluation.records import Record
from expander.records.note import LEAVE, Expansion

EQUIVALENTS = Path(__file__).with_name("casi_equivalents.csv")
ROW = re.compile(r"([^|{}]+)\|([^|]*)\|([^|]*)\| *(\d{1,9}) *\| *(\d{1,9}) *\|(.*)", re.DOTALL)
_UNSCORED = ("UNSURED SENSE", "NAME")
_REMARK = re.compile(r"\([^()]*\)")


def read_casi(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    for number, line in lines:
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        row = ROW.fullmatch(line.rstrip("\r\n"))
        if row is None:
            raise InputError(f"{place}: a CASI row is short form|sense|surface|start|end|section|text")
        short, sense, surface = (field.strip() for field in row.group(1, 2, 3))
        start, end = int(row[4]), int(row[5]) + 1
        text = _text_after_section(row[6], surface, start)
        if text is None or not 0 < len(surface) == end - start or not sense:
            cause = f"the text at {start}-{end - 1} is not the row's surface form" if sense else "the sense is empty"
            raise InputError(f"{place}: {cause}")
        first, last = _abbreviation_within(surface, short)
        label = replace(_label(short, sense), start=start + first, end=start + last, abbreviation=surface[first:last])
        yield Record(place, text=text, spans=(label,), labelled_only=True)


def _text_after_section(rest: str, surface: str, start: int) -> str | None:
    """Rows are ragged: the section may be missing, and it or the text may hold "|". The offsets decide."""
    cuts = [match.end() for match in re.finditer(r"\|", rest)]
    return next((rest[cut:] for cut in (*cuts, 0) if rest.startswith(surface, cut + start)), None)


@lru_cache(maxsize=4096)
def _abbreviation_within(surface: str, short: str) -> tuple[int, int]:
    """
    >>> _abbreviation_within("(CVA),", "CVA"), _abbreviation_within("U.S.,", "US")
    ((1, 4), (0, 3))
    """
    match = re.search(r"\.?".join(map(re.escape, short)), surface, re.IGNORECASE) or re.search(r"\w(.*\w)?", surface)
    return match.span() if match else (0, len(surface))


@lru_cache(maxsize=4096)
def _label(short: str, sense: str) -> Expansion:
    """A sense may carry a remark, as "cervical (level) 3" does; "(drug) IT" is part of a name, and stays."""
    if sense in _UNSCORED or ":" in sense:
        return Expansion(0, 0, short, LEAVE, optional=True)
    plain = " ".join(_REMARK.sub(" ", sense).split())
    if sense == "GENERAL ENGLISH" or plain.casefold() == short.casefold():
        return Expansion(0, 0, short, LEAVE)
    return _equivalents().widen(Expansion(0, 0, short, plain, other_wordings=(sense,)))


@cache
def _equivalents() -> Equivalents:
    """CASI gives each sense one wording, which is not always the usual one."""
    variants = [
        (sense.abbreviation, (sense.expansion, *sense.variants)) for sense in bundled_dictionary() if sense.variants
    ]
    return Equivalents([*read_groups(EQUIVALENTS), *variants])
