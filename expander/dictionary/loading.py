"""Reading the bundled dictionary, and laying a user's own over it."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from expander.dictionary.senses import Dictionary, Sense, fold
from expander.dictionary.words import is_short_word
from expander.errors import InputError
from expander.records.tables import read_rows

BUNDLED = Path(__file__).with_name("dictionary.tsv")
MAX_ABBREVIATION_CHARACTERS = 40
MAX_EXPANSION_CHARACTERS = 200
_FLAGS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)


@cache
def bundled_dictionary() -> Dictionary:
    return Dictionary(read_senses(BUNDLED)[0])


def load_dictionary(overlay: str | Path | None = None, encoding: str = "utf-8") -> Dictionary:
    """The bundled dictionary, plus the senses that `overlay` adds and less those it switches off."""
    if overlay is None:
        return bundled_dictionary()
    added, switched_off = read_senses(Path(overlay), encoding)
    replaced = switched_off | {_identity(sense.abbreviation, sense.expansion) for sense in added}
    words = {key for key, entry in bundled_dictionary().entries.items() if entry.also_a_word}
    kept = [
        sense
        for sense in bundled_dictionary()
        if replaced.isdisjoint(_identity(sense.abbreviation, wording) for wording in (sense.expansion, ""))
    ]
    # "all" is still an English word when a user gives ALL a new sense.
    added = [
        replace(
            sense,
            from_user=True,
            also_a_word=sense.also_a_word or fold(sense.abbreviation) in words or is_short_word(sense.abbreviation),
        )
        for sense in added
    ]
    return Dictionary(added + kept)


def read_senses(path: Path, encoding: str = "utf-8") -> tuple[list[Sense], set[tuple[str, str]]]:
    """A table's senses, and the (abbreviation, expansion) pairs that it switches off."""
    senses, switched_off = [], set()
    for line, row in read_rows(path, required=("abbreviation", "expansion"), encoding=encoding):
        try:
            abbreviation, expansion = (" ".join(row[name].split()) for name in ("abbreviation", "expansion"))
            if not abbreviation:
                raise InputError("the abbreviation is empty")
            if _flag(row, "enabled", default=True):
                senses.append(_sense(abbreviation, expansion, row))
            else:
                switched_off.add(_identity(abbreviation, expansion))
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
    if abbreviation.endswith(".") and abbreviation.count(".") == 1:  # "approx." is found as "approx"
        abbreviation = abbreviation[:-1] or abbreviation
    return Sense(abbreviation, expansion, int(commonness), _flag(row, "also_a_word", default=False), variants)


def _flag(row: dict[str, str], column: str, *, default: bool) -> bool:
    value = row.get(column, "").strip().lower()
    if value and value not in _FLAGS:
        raise InputError(f'{column} is {value!r}, not "yes" or "no"')
    return _FLAGS.get(value, default)


def _identity(abbreviation: str, expansion: str) -> tuple[str, str]:
    return fold(abbreviation), expansion.lower()
