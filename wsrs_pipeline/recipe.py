"""The settings of a job. The defaults here are what `wsrs` uses with no recipe."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from expander.recipes import read_recipe

Count = Annotated[int, Meta(ge=1, le=10**9)]
Share = Annotated[float, Meta(ge=0, le=1)]
ByCommonness = Count | Annotated[tuple[Count, ...], Meta(min_length=5, max_length=5)]
"""One number for all senses, or one for each commonness from 1 to 5."""


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Source(_Table, frozen=True):
    name: str = "input"
    files: str = ""
    """A name or glob among the `--input` files. With no `files`, `path` or `tfds`: all the others."""
    path: str = ""
    """A glob of its own, from the recipe's folder."""
    tfds: str = ""
    """A prepared TFDS data set, such as "c4/en:3.1.0"."""
    tfds_split: str = "train"
    tfds_data_dir: str = ""
    format: Literal["auto", "lines", "marked", "jsonl", "parquet", "files"] = "auto"
    text_field: str = "text"
    weight: Annotated[float, Meta(ge=0.001, le=1000)] = 1.0
    """How strongly its snippets are preferred for a sense that has more than it needs."""
    min_copies: Annotated[int, Meta(ge=0, le=1000)] = 0
    """Pairs made from each snippet even if no sense draws it."""
    label_known: bool = True
    title: str = ""
    origin: str = ""
    creators: str = ""
    licence: str = ""
    licence_confirmed: bool = False

    def __post_init__(self) -> None:
        if sum(map(bool, (self.files, self.path, self.tfds))) > 1:
            raise ValueError("a source takes only one of `files`, `path` and `tfds`")


class Snippets(_Table, frozen=True):
    max_sentences: Count = 3
    max_characters: Annotated[int, Meta(ge=1, le=50_000)] = 1024
    min_words: Count = 3
    write_out_definitions: bool = True
    lowercase: bool = False
    label_sites: bool = True
    """Whether the sites that were in the text already get spans too. It doubles the cost of a pair."""


class Balance(_Table, frozen=True):
    """A sense found in n snippets draws min(base * n ** growth, cap, n * max_repeats) pairs."""

    base: Count = 8
    growth: Share = 0.35
    ambiguous_boost: Annotated[float, Meta(gt=0, le=1000)] = 2.0
    """Multiplies `base` for a short form with several readings."""
    cap: ByCommonness = 4000
    max_repeats: Count = 4
    max_copies: Count = 8
    """The most pairs that one snippet gives, however many senses draw it."""
    rate: Share = 0.95
    """The chance that a pair's other long forms are shortened too."""
    target: ByCommonness = (300, 1000, 4000, 16_000, 64_000)
    """Lowers that chance to target / count, for an expansion that stands `count` times in the pairs."""
    nothing_to_expand: Annotated[float, Meta(ge=0, le=0.9)] = 0.05
    """The share of pairs that are left as prose."""


class Recipe(_Table, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    dictionary: str = ""
    """A table to lay over the bundled dictionary, from the recipe's folder."""
    split: Literal["train", "test"] = "train"
    validation_share: Share = 0.01
    max_corrupt_share: Share = 0.01
    snippets: Snippets = Snippets()
    balance: Balance = Balance()
    sources: Annotated[tuple[Source, ...], Meta(min_length=1)] = (Source(),)

    def __post_init__(self) -> None:
        if len({source.name for source in self.sources}) < len(self.sources):
            raise ValueError("each source needs a `name` of its own")

    @property
    def splits(self) -> list[str]:
        return [self.split, "validation"] if self.validation_share else [self.split]

    def tolerates(self, corrupt: int, documents: int) -> bool:
        """One corrupt record is tolerated however few there are, unless the share is 0."""
        share = self.max_corrupt_share
        return corrupt <= max(share > 0, share * (corrupt + documents))


def load_recipe(path: Path) -> Recipe:
    """Read a recipe, whose relative paths start from its own folder."""

    def locate(name: str) -> str:
        return name if not name or "://" in name else os.path.normpath(path.parent / Path(name).expanduser())

    recipe = read_recipe(path, Recipe)
    sources = (replace(s, path=locate(s.path), tfds_data_dir=locate(s.tfds_data_dir)) for s in recipe.sources)
    return replace(recipe, dictionary=locate(recipe.dictionary), sources=tuple(sources))
