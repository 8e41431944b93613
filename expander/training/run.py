"""A whole run, from a recipe and pairs to a model folder."""

import hashlib
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import msgspec

from expander.cores import usable_cores
from expander.dictionary.loading import load_dictionary
from expander.errors import InputError
from expander.evaluation.gold import load_gold
from expander.substitution.pairs import TRAIN, VALIDATION, read_manifest
from expander.t5.model import Format, Model, load_model, save_model
from expander.training.card import Provenance, write_card
from expander.training.checkpoints import History, open_checkpoints
from expander.training.deck import Deck, check_weights, lay_out
from expander.training.devices import Layout
from expander.training.feed import Feed
from expander.training.folder import RUN_FOLDER, claim
from expander.training.learner import Learner
from expander.training.loop import Validation, fit, record_validation
from expander.training.recipe import BUNDLED, Data, Recipe
from expander.training.start import load_start, trim

_DECISIVE_TABLES = ("model", "augmentation", "batches", "loss", "optimizer")


@dataclass(frozen=True)
class Machine:
    """How a run uses its hardware. It sees the same examples whatever these are."""

    shards: int = 1
    """Over how many devices each parameter is split."""
    workers: int | None = None
    """Processes that make batches. By default none when training on the CPU, and else one a spare core."""


def train(recipe: Recipe, data: Path, output: Path, machine: Machine | None = None, *, finish: bool = False) -> History:
    """Train, or go on from the latest checkpoint in `output`, and write the model and its card there.

    With `finish`, take no more steps: the latest checkpoint becomes the model.
    """
    machine = machine or Machine()
    manifest = read_manifest(data)
    check_weights(data, recipe.data.weights)
    for gold in recipe.card.gold:
        load_gold(gold)  # a fault in it should not wait for the end of the run
    layout = Layout.over_all_devices(recipe.batches.rows, machine.shards)
    dictionary = load_dictionary(recipe.data.dictionary or None)

    with ExitStack() as stack:
        scratch = stack.enter_context(claim(output, jax.process_index()))
        deck = lay_out(data, TRAIN, recipe.data, scratch / TRAIN)
        if not deck.size:
            raise InputError(f"{data} holds no training pairs")
        parent = load_start(recipe, deck, dictionary)
        model = replace(trim(parent, recipe, deck, dictionary), formats=_formats(recipe))
        teacher = _load_teacher(recipe, model)
        identity = _identity(recipe, deck, parent, teacher)
        checkpoints = stack.enter_context(open_checkpoints(output, identity))

        learner = Learner(model, recipe, layout, teacher)
        learner.state, history = checkpoints.restore(learner.state)
        if finish and not history.step:
            raise InputError(f"{output} holds no checkpoint yet")
        pieces, senses = model.vocabulary.sentencepiece_model, list(dictionary)
        held_out = lay_out(data, VALIDATION, Data(weights=recipe.data.weights), scratch / VALIDATION)
        validation = _validation(Feed(recipe, held_out, pieces, senses), recipe, layout) if held_out.size else {}
        if not finish:
            steps = range(history.step, recipe.optimizer.steps)
            batches = Feed(recipe, deck, pieces, senses).batches(steps, _workers(machine), layout.own_rows)
            with closing(batches):
                fit(learner, batches, validation, recipe, history, checkpoints, output / RUN_FOLDER / "logs")
        elif all(scores["step"] != history.step for scores in history.validation):
            record_validation(learner, validation, history, None)
        trained = learner.model()

    if jax.process_index() == 0:
        save_model(trained, output, int8=recipe.model.int8)
        write_card(output, trained, Provenance(recipe, parent, teacher, manifest, dictionary, history))
    return history


def _formats(recipe: Recipe) -> tuple[Format, ...]:
    share = recipe.batches.rewrite_share
    return tuple(kind for kind, part in ((Format.MARKED, 1 - share), (Format.REWRITE, share)) if part)


def _load_teacher(recipe: Recipe, student: Model) -> Model | None:
    if not recipe.loss.teacher:
        return None
    teacher = load_model(recipe.loss.teacher)
    if (teacher.vocabulary.sentencepiece_model, teacher.config.vocab_size) != (
        student.vocabulary.sentencepiece_model,
        student.config.vocab_size,
    ):
        raise InputError(
            f"{teacher.name} has other tokens than its student; train both on the same pairs, with the same "
            "`model.vocabulary`, `model.short_form_pieces` and `data` settings"
        )
    if set(student.formats).isdisjoint(teacher.formats):
        raise InputError(f"{teacher.name} was not trained on the {student.formats[0]} format, so it cannot teach it")
    return teacher


def _identity(recipe: Recipe, deck: Deck, parent: Model, teacher: Model | None) -> dict[str, Any]:
    """Files count by content, so that a run can move.

    The number of steps may change on the way, and so may what an upgrade replaces: the bundled model and dictionary.
    """
    tables = {name: msgspec.to_builtins(getattr(recipe, name)) for name in _DECISIVE_TABLES}
    settings = {f"{table}.{name}": value for table, values in tables.items() for name, value in values.items()}
    pairs = hashlib.sha256()
    for name in ("notes", "order"):
        with (deck.folder / name).open("rb") as file:
            pairs.update(hashlib.file_digest(file, "sha256").digest())
    del settings["optimizer.steps"], settings["model.start"]
    table = recipe.data.dictionary
    return settings | {
        "seed": recipe.seed,
        "pairs": pairs.hexdigest(),
        "starting model": BUNDLED if recipe.model.start == BUNDLED else parent.digest,
        "starting model's vocabulary": hashlib.sha256(parent.vocabulary.sentencepiece_model).hexdigest(),
        "data.dictionary": table and hashlib.sha256(Path(table).read_bytes()).hexdigest(),
        "loss.teacher": teacher and teacher.digest,
    }


def _validation(feed: Feed, recipe: Recipe, layout: Layout) -> Validation:
    kinds = [kind is Format.REWRITE for kind in _formats(recipe)]
    most = recipe.progress.validation_batches
    # Beside marked batches, rewrites are only watched, and they cost more.
    counts = {rewrite: -(-most // 4) if rewrite and len(kinds) > 1 else most for rewrite in kinds}
    return {
        rewrite: [feed.batch(step, rewrite, layout.own_rows) for step in range(count)]
        for rewrite, count in counts.items()
    }


def _workers(machine: Machine) -> int:
    if machine.workers is not None:
        return machine.workers
    return 0 if jax.default_backend() == "cpu" else min(32, max(1, usable_cores() - 2))
