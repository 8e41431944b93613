"""Reading the bundled dictionary, and laying a user's own over it."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from expander.dictionary.plurals import pluralize
from expander.dictionary.senses import Dictionary, Sense, fold
from expander.dictionary.words import is_short_word
from expander.errors import InputError
from expander.records.tables import read_rows

BUNDLED = Path(__file__).with_name("dictionary.tsv")
MAX_ABBREVIATION_CHARACTERS = 40
MAX_EXPANSION_CHARACTERS = 200
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # as East Asian keyboards type Latin letters
_FLAGS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)


class SwitchedOff(NamedTuple):
    """A row whose `enabled` is "no". An empty expansion stands for every sense."""

    place: str
    abbreviation: str
    expansion: str


@cache
def bundled_dictionary() -> Dictionary:
    return Dictionary(read_senses(BUNDLED)[0])


def load_dictionary(overlay: str | Path | None = None, encoding: str = "utf-8") -> Dictionary:
    """The bundled dictionary, plus the senses that `overlay` adds and less those it switches off."""
    if overlay is None:
        return bundled_dictionary()
    added, switched_off = read_senses(Path(overlay), encoding)
    added = [replace(sense, abbreviation=_as_listed(sense.abbreviation)) for sense in added]
    off = {_identity(_as_listed(row.abbreviation), row.expansion) for row in switched_off}
    dropped = [s for s in bundled_dictionary() if off & {_identity(s.abbreviation, e) for e in (s.expansion, "")}]
    replaced = {_identity(sense.abbreviation, sense.expansion) for sense in (*added, *dropped)}
    # "UTIs" is listed too, and goes when "UTI" does.
    replaced |= {_identity(f"{sense.abbreviation}s", pluralize(sense.expansion)) for sense in dropped}
    words = {key for key, entry in bundled_dictionary().entries.items() if entry.also_a_word}
    kept = [sense for sense in bundled_dictionary() if _identity(sense.abbreviation, sense.expansion) not in replaced]
    # "all" is still an English word when a user gives ALL a new sense.
    added = [
        replace(
            sense,
            from_user=True,
            also_a_word=sense.also_a_word or fold(sense.abbreviation) in words or is_short_word(sense.abbreviation),
        )
        for sense in added
    ]
    dictionary = Dictionary(added + kept)
    for row in switched_off:
        _check_effect(row, dictionary)
    return dictionary


def _as_listed(written: str) -> str:
    """The spelling under which the bundled dictionary finds a form.

    >>> [_as_listed(form) for form in ("b.i.d.", "T-max", "C-spine", "z.q.w.")]
    ['bid', 'Tmax', 'C-spine', 'z.q.w.']
    """
    listed = bundled_dictionary()
    respelled = fold(written) not in listed.entries and listed.lookup(written)
    bare = re.sub(r"[. -]", "", written)
    return bare if respelled and fold(bare) in listed.entries else written


def _check_effect(row: SwitchedOff, dictionary: Dictionary) -> None:
    """A sense that nobody lists may be switched off, as the proposals of `adapt` are. A whole form must exist."""
    entry = dictionary.lookup(row.abbreviation)
    if not (row.expansion or entry or bundled_dictionary().lookup(row.abbreviation)):
        raise InputError(f"{row.place}: there is no such short form to switch off; correct or remove the row")
    for sense in entry.senses if entry else ():
        if not sense.from_user and row.expansion.lower() in ("", sense.expansion.lower()):
            raise InputError(
                f"{row.place}: this spelling is derived from another; switch off the singular, "
                "or the form without its hyphen"
            )


def read_senses(path: Path, encoding: str = "utf-8") -> tuple[list[Sense], list[SwitchedOff]]:
    """A table's senses, and the rows that switch senses off."""
    senses, switched_off = [], []
    for line, row in read_rows(path, required=("abbreviation", "expansion"), encoding=encoding):
        try:
            abbreviation, expansion = (" ".join(row[name].split()) for name in ("abbreviation", "expansion"))
            abbreviation = abbreviation.translate(_FULL_WIDTH)
            if not abbreviation:
                raise InputError("the abbreviation is empty")
            if abbreviation.endswith(".") and abbreviation.count(".") == 1:  # "approx." is found as "approx"
                abbreviation = abbreviation[:-1] or abbreviation
            if _flag(row, "enabled", default=True):
                senses.append(_sense(abbreviation, expansion, row))
            else:
                switched_off.append(SwitchedOff(f"{path}, line {line}", abbreviation, expansion))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return senses, switched_off


def _sense(abbreviation: str, expansion: str, row: dict[str, str]) -> Sense:
    if not expansion:
        raise InputError('the expansion is empty; to switch a short form off, put "no" in a column "enabled"')
    if len(abbreviation) > MAX_ABBREVIATION_CHARACTERS or len(expansion) > MAX_EXPANSION_CHARACTERS:
        raise InputError(
            f"an abbreviation may have {MAX_ABBREVIATION_CHARACTERS} characters "
            f"and an expansion {MAX_EXPANSION_CHARACTERS}"
        )
    commonness = row.get("commonness", "").strip().removesuffix(".0") or "3"
    if commonness not in ("1", "2", "3", "4", "5"):
        raise InputError(f"commonness is {commonness!r}, not a whole number from 1 to 5")
    variants = tuple(filter(None, map(str.strip, row.get("variants", "").split("|"))))
    return Sense(abbreviation, expansion, int(commonness), _flag(row, "also_a_word", default=False), variants)


def _flag(row: dict[str, str], column: str, *, default: bool) -> bool:
    value = row.get(column, "").strip().lower()
    if value and value not in _FLAGS:
        raise InputError(f'{column} is {value!r}, not "yes" or "no"')
    return _FLAGS.get(value, default)


def _identity(abbreviation: str, expansion: str) -> tuple[str, str]:
    return fold(abbreviation), expansion.lower()
