"""The model card: what a model descends from, what it learnt from, and how it scores."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jinja2
import msgspec

from expander.dictionary.senses import Dictionary
from expander.evaluation.gold import load_gold
from expander.evaluation.result import Evaluation, evaluate
from expander.evaluation.running import run_model
from expander.inference.expander import Expander
from expander.substitution.pairs import TRAIN, Manifest
from expander.t5.model import BUNDLED, Format, Model
from expander.training import recipe as recipes
from expander.training.checkpoints import History

NAME = "README.md"
_DESCENT = re.compile(r"^## Descent\n(.*?)^## ", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Provenance:
    recipe: recipes.Recipe
    parent: Model
    teacher: Model | None
    manifest: Manifest
    dictionary: Dictionary
    history: History


def write_card(folder: Path, model: Model, run: Provenance) -> None:
    """Describe the model that has been saved in `folder`, and score it as it was saved."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["cell"] = lambda text: " ".join(text.split()).replace("|", r"\|").replace("<", r"\<")
    shown = recipes.with_paths(run.recipe, _without_folders)
    card = environment.get_template("card.md.jinja").render(
        run=run,
        model=model,
        recipe=shown,
        toml="\n".join(_toml(msgspec.to_builtins(shown) | {"card": {}})).strip(),
        parameters=sum(array.size for array in model.weights.values()),
        pairs=run.manifest.size(TRAIN),
        examples=run.history.examples * jax.process_count(),
        devices=f"{jax.device_count()} × {jax.devices()[0].device_kind}",
        ancestry=_parents_descent(run.recipe.model.start) or run.recipe.card.ancestry.strip(),
        evaluations=list(_evaluations(folder, model, run)),
    )
    (folder / NAME).write_text(card, encoding="utf-8")


def _parents_descent(start: str) -> str:
    card = (BUNDLED if start == recipes.BUNDLED else Path(start)) / NAME
    descent = _DESCENT.search(card.read_text(encoding="utf-8", errors="replace")) if card.is_file() else None
    return descent[1].strip() if descent else ""


def _evaluations(folder: Path, model: Model, run: Provenance) -> Iterator[tuple[str, Evaluation]]:
    rewrite = Format.MARKED not in model.formats
    for path in run.recipe.card.gold:
        gold = load_gold(path)
        for floor, name in ((None, "default"), (0.0, "none")):
            expander = Expander(folder, dictionary=run.dictionary, min_confidence=floor, rewrite=rewrite)
            yield name, evaluate(gold, run_model(expander, gold))


def _without_folders(path: str) -> str:
    """A card is published, so it names a file but not where it lay. A hub id stays whole."""
    return Path(path).resolve().name if Path(path).exists() else path


def _toml(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in table.items():
        if not isinstance(value, dict) and value not in (None, "", ()):
            yield f"{name if name.isidentifier() else json.dumps(name)} = {json.dumps(value)}"
    for name, value in table.items():
        if isinstance(value, dict) and (lines := list(_toml(value, f"{prefix}{name}."))):
            yield from ("", f"[{prefix}{name}]", *lines)
