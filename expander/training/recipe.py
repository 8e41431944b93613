"""The settings of a run. The defaults suit a full run from t5-small on one GPU."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from expander.recipes import read_recipe

BUNDLED, RANDOM = "bundled", "random"

Count = Annotated[int, Meta(ge=1, le=10**9)]
Length = Annotated[int, Meta(ge=16, le=4096)]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1000)]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Shape(_Table, frozen=True):
    """An untrained network."""

    width: Annotated[int, Meta(ge=8, le=16384, multiple_of=4)] = 64
    heads: Annotated[int, Meta(ge=1, le=256)] = 4
    layers: Annotated[int, Meta(ge=1, le=128)] = 2


class Start(_Table, frozen=True):
    start: str = "google-t5/t5-small"
    """A hub id, a folder, "bundled" or "random"."""
    encoder_layers: Count | None = None
    decoder_layers: Count | None = None
    vocabulary: Annotated[int, Meta(ge=200)] | None = None
    """The most SentencePiece pieces to keep, or for a random network to learn."""
    short_form_pieces: Annotated[int, Meta(ge=0, le=100_000)] = 0
    """How many pieces to add, for the short forms that cost the pairs the most tokens."""
    shape: Shape = Shape()
    int8: bool = False


class Data(_Table, frozen=True):
    dictionary: str = ""
    """A table to lay over the bundled dictionary."""
    weights: dict[str, Weight] = {}
    """How often an epoch holds each pair of a source, by the source's name or a glob. Otherwise once."""
    favoured_senses: str = ""
    """A dictionary table. Pairs that hold one of its senses have their weight multiplied."""
    favoured_weight: Weight = 4.0


class Augmentation(_Table, frozen=True):
    """Each is the share of examples that get the treatment."""

    join: Share = 0.0
    """Of pairs that are only a few words, so that their senses are also met with other text around them."""
    thin: Share = 0.4
    crop: Share = 0.3
    telegraphic: Share = 0.35
    respell: Share = 0.4
    glue: Share = 0.3
    capitals: Share = 0.12
    lower_case: Share = 0.2
    invent: Share = 0.4
    names: Share = 0.06
    refeed: Share = 0.15


class Batches(_Table, frozen=True):
    rows: Count = 128
    """Rows in a step, over all devices. A row packs several examples."""
    input_tokens: Length = 128
    target_tokens: Length = 56
    rewrite_target_tokens: Length = 144
    rewrite_share: Share = 0.1
    """The share of steps in rewrite format. The others are in marked format."""


class Loss(_Table, frozen=True):
    contrast: Weight = 1.0
    """The weight of a softmax over only those tokens that a site's senses allow."""
    abstention: Weight = 0.0
    """The weight of the same softmax without the right sense, in which "leave it" is to win."""
    tails: Share = 1.0
    """The share of targets that are learnt beyond the token that sets them apart from the other senses."""
    teacher: str = ""
    distillation: Share = 0.5
    """With a teacher: how much of each label is replaced by the teacher's probabilities."""


class Optimizer(_Table, frozen=True):
    name: Literal["adam", "adafactor"] = "adam"
    steps: Count = 30_000
    learning_rate: Annotated[float, Meta(gt=0)] = 7e-3
    """At its peak, as a share of each tensor's root mean square."""
    warmup_steps: Annotated[int, Meta(ge=0)] = 300
    decay_share: Share = 1.0
    """The rate falls to zero over this last share of the steps."""
    dropout: Annotated[float, Meta(ge=0, le=0.9)] = 0.1
    precision: Literal["bfloat16", "float32"] = "bfloat16"


class Progress(_Table, frozen=True):
    checkpoint_every: Count = 2000
    validate_every: Count = 1000
    validation_batches: Count = 8


class Card(_Table, frozen=True):
    ancestry: str = ""
    """What the model card must say about the starting weights, if they have no card of their own."""
    gold: tuple[str, ...] = ()
    """Labelled notes on which to score the finished model."""
    private: bool = False
    """The pairs come from private notes, and the card must warn of it."""


class Recipe(_Table, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    model: Start = Start()
    data: Data = Data()
    augmentation: Augmentation = Augmentation()
    batches: Batches = Batches()
    loss: Loss = Loss()
    optimizer: Optimizer = Optimizer()
    progress: Progress = Progress()
    card: Card = Card()


def load_recipe(path: Path) -> Recipe:
    """Read a recipe. The files that it names are looked for from its own folder."""

    def locate(name: str) -> str:
        beside = path.parent / Path(name).expanduser()
        return str(beside) if beside.exists() else name

    return with_paths(read_recipe(path, Recipe), locate)


def with_paths(recipe: Recipe, change: Callable[[str], str]) -> Recipe:
    """The recipe with every name of a file, folder or hub model changed."""

    def changed(name: str) -> str:
        return name if name in ("", BUNDLED, RANDOM) else change(name)

    data = recipe.data
    return replace(
        recipe,
        model=replace(recipe.model, start=changed(recipe.model.start)),
        data=replace(data, dictionary=changed(data.dictionary), favoured_senses=changed(data.favoured_senses)),
        loss=replace(recipe.loss, teacher=changed(recipe.loss.teacher)),
        card=replace(recipe.card, gold=tuple(map(changed, recipe.card.gold))),
    )
