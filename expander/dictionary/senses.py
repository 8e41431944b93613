"""The dictionary: which short forms exist and what each can mean."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct, json

from expander.dictionary.plurals import pluralize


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

    def lookup(self, written: str) -> Entry | None:
        """The entry for a form as someone wrote it: "PT", "b.i.d." or "UTIs"."""
        key = fold(written)
        entry = self.entries.get(key) or self.entries.get(key.replace(".", ""))
        if entry is None and key.endswith("s") and (singular := self.entries.get(key[:-1])):
            return Entry.of(
                Sense(written, pluralize(sense.expansion), sense.commonness, sense.also_a_word)
                for sense in singular.senses
            )
        return entry


def fold(written: str) -> str:
    """The key under which a short form is filed."""
    return written.lower()
