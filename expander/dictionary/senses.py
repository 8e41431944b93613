"""The dictionary: which short forms exist and what each can mean."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct, json
from msgspec.structs import replace

from expander.dictionary.plurals import pluralize
from expander.dictionary.words import is_word

_RESPELLED = re.compile(
    r"[a-z](?:\.(?:[a-z]|\d+[a-z]{1,2}))+\.?|ph\.d\.?|q\."  # b.i.d., q.8h.
    r"|[a-z]-[a-z]{2,5}|t-[34]"  # T-max, T-4
    r"|[a-z] [&+] [a-z]s?"
)


class Sense(Struct, frozen=True):
    """One row of a dictionary."""

    abbreviation: str
    expansion: str
    commonness: int = 3
    """How often the short form has this sense, from 1 (rarely) to 5 (more often than not)."""
    also_a_word: bool = False
    """The letters are also a word, name, numeral or label."""
    variants: tuple[str, ...] = ()
    """Other wordings of the sense, to look for in running text."""
    from_user: bool = False


class Entry(Struct, frozen=True):
    """Everything that one written form can mean, commonest first."""

    senses: tuple[Sense, ...]
    expansions: tuple[str, ...]
    also_a_word: bool

    @classmethod
    def of(cls, senses: Iterable[Sense]) -> "Entry":
        by_expansion: dict[str, Sense] = {}
        for sense in sorted(senses, key=lambda sense: -sense.commonness):
            by_expansion.setdefault(sense.expansion.lower(), sense)
        distinct = tuple(by_expansion.values())
        return cls(
            distinct,
            tuple(sense.expansion for sense in distinct),
            any(sense.also_a_word for sense in distinct),
        )


class Dictionary:
    """Senses by short form. Case, dots and regular plurals are derived, not listed."""

    def __init__(self, senses: Iterable[Sense]) -> None:
        grouped: dict[str, list[Sense]] = {}
        for sense in senses:
            grouped.setdefault(fold(sense.abbreviation), []).append(sense)
        self.entries = {key: Entry.of(group) for key, group in grouped.items()}

    def __iter__(self) -> Iterator[Sense]:
        return (sense for entry in self.entries.values() for sense in entry.senses)

    @cached_property
    def digest(self) -> str:
        """A short hash of the content, for signatures and manifests."""
        return hashlib.sha256(b"\n".join(sorted(map(json.encode, self)))).hexdigest()[:12]

    @cached_property
    def expansions(self) -> dict[str, tuple[str, ...]]:
        """The form in which the aligner takes a dictionary."""
        return {key: entry.expansions for key, entry in self.entries.items()}

    @cached_property
    def spaced_forms(self) -> re.Pattern[str]:
        """Matches what may be one form although it holds a space: listed ones, and the likes of "I & D"."""
        listed = sorted((key for key in self.entries if " " in key), key=len, reverse=True)
        forms = "|".join([*map(re.escape, listed), "[a-z] [&+] [a-z]s?"])
        return re.compile(rf"(?<![^\s(,;:])(?:{forms})(?![\w/'’@-]|\.\w)", re.IGNORECASE)

    def lookup(self, written: str) -> Entry | None:
        """The entry for a form as someone wrote it: "PT", "b.i.d.", "T-max", "I & D" or "UTIs"."""
        key = fold(written)
        entry = self.entries.get(key)
        if entry is None and _RESPELLED.fullmatch(key):
            entry = self.entries.get(key.replace(".", "").replace("-", "").replace(" ", ""))
            if entry and "." not in key:  # "hepatitis A & E" only looks like one
                return replace(entry, also_a_word=True)
        if key.endswith("s") and (singular := self.entries.get(key[:-1])):
            plurals = [
                replace(sense, abbreviation=written, expansion=pluralize(sense.expansion), also_a_word=False)
                for sense in singular.senses
            ]
            stem = written[:-1]
            if written[-1] == "s" and len(stem) > 1 and not (stem.islower() or stem.istitle()):
                listed = [sense for sense in entry.senses if sense.abbreviation == written] if entry else []
                return Entry.of(listed + plurals)
            if entry is None and len(stem) > 2 and not (singular.also_a_word or is_word(key)):
                return replace(Entry.of(plurals), also_a_word=True)
        return entry


def fold(written: str) -> str:
    """The key under which a short form is filed."""
    return written.lower().replace("’", "'").replace("\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}")
