"""The two halves of `expander adapt`, which write into one private folder."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path

from expander.adaptation.pairs import make_pairs
from expander.adaptation.proposals import propose, write_table
from expander.adaptation.unlisted import find_unlisted
from expander.dictionary.loading import load_dictionary
from expander.substitution.pairs import TRAIN
from expander.training import recipe as recipes
from expander.training.folder import RUN_FOLDER, prepare

Notes = Callable[[], Iterable[str]]
"""Gives the notes afresh at each call, so that they need not fit in memory."""
TABLE_NAME = "short_forms.csv"
_MOST_FORMS = 1000
_MOST_STEPS = 300
_SURE = 0.9
_PAIRS_A_STEP = 40  # a step holds about twice as many, so few notes are seen about twice


def list_short_forms(notes: Notes, output: Path, dictionary: Path | None = None, min_notes: int = 3) -> int | None:
    """Write the table to review, and count its short forms. None if there is one already: it may hold edits."""
    _prepare(output)
    if (output / TABLE_NAME).exists():
        return None
    forms = find_unlisted(notes(), load_dictionary(dictionary), min_notes, _MOST_FORMS)
    write_table(output / TABLE_NAME, forms, propose(forms, notes()))
    return len(forms)


def fine_tune(
    notes: Notes, output: Path, dictionary: Path | None = None, model: str | None = None, steps: int | None = None
) -> None:
    """Fine-tune `model`, or the bundled one, and write the result into `output`."""
    # Listing short forms needs neither JAX nor the `train` extra.
    from expander import Expander
    from expander.t5.model import Format, load_model
    from expander.training.run import train

    _prepare(output)
    formats, int8 = attrgetter("formats", "is_int8")(load_model(model))
    data = output / RUN_FOLDER / "pairs"
    reader = Expander(model, dictionary=dictionary, rewrite=Format.MARKED not in formats, min_confidence=_SURE)
    pairs = make_pairs(notes(), reader, data).size(TRAIN)
    del reader  # training needs its memory
    steps = steps or min(_MOST_STEPS, 1 + pairs // _PAIRS_A_STEP)
    rewrite_share = 1.0 if Format.MARKED not in formats else 0.03 if Format.REWRITE in formats else 0.0
    recipe = recipes.Recipe(
        model=recipes.Start(model or recipes.BUNDLED, int8=int8),
        data=recipes.Data(str(dictionary or ""), favoured_senses=str(dictionary or "")),
        # The notes have the right style as they are.
        augmentation=recipes.Augmentation(thin=0.2, telegraphic=0.1, capitals=0.03, lower_case=0.1, invent=0.2),
        batches=recipes.Batches(rows=32, target_tokens=32, rewrite_share=rewrite_share),
        loss=recipes.Loss(abstention=0.08, tails=0.25),
        optimizer=recipes.Optimizer(steps=steps, learning_rate=5e-4, warmup_steps=10),
        progress=recipes.Progress(checkpoint_every=50, validate_every=100, validation_batches=4),
        card=recipes.Card(private=True),
    )
    train(recipe, data, output)


def _prepare(output: Path) -> None:
    prepare(output)
    output.chmod(0o700)
