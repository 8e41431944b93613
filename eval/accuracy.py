"""Print the manual's table of methods as Markdown: `python -m eval.accuracy GOLD...`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from expander import Expander
from expander.cli.options import EncodingOption, ModelOption
from expander.dictionary.loading import bundled_dictionary
from expander.errors import exit_on_bad_input
from expander.evaluation.gold import load_gold
from expander.evaluation.reading import Layout
from expander.evaluation.records import Gold, Run
from expander.evaluation.result import Evaluation, evaluate
from expander.evaluation.running import run_baseline, run_model
from expander.evaluation.summary import percent, percent_range
from expander.inference.settings import Method

HEADINGS = ("total accuracy (95% interval)", "recall", "precision", "wrong rate")


def systems(model: str | None, rewrite: bool) -> Iterator[tuple[str, str, str, Callable[[Gold], Run]]]:
    """Each row's format, method and floor, and what runs it. One model is in memory at a time."""
    yield "Commonest sense", "", "", partial(run_baseline, bundled_dictionary())
    for rewriting in (False, True) if rewrite else (False,):
        settings = [(method, 0.0) for method in Method] + [(Method.ELICITIVE, None)]
        for method, floor in settings:
            expander = Expander(model, method=method, rewrite=rewriting, min_confidence=floor)
            shown = "none" if floor == 0 else f"{expander.settings.min_confidence:g} (default)"
            yield "Rewrite" if rewriting else "Marked", method, shown, partial(run_model, expander)


def cells(result: Evaluation) -> list[str]:
    total = f"{percent(result.total_accuracy)} ({percent_range(result.intervals['total_accuracy'])})"
    return [total, *map(percent, (result.detection_recall, result.detection_precision, result.wrong_rate))]


def print_row(row: list[str]) -> None:
    print("|", " | ".join(row), "|", flush=True)


def main(
    gold_files: Annotated[list[Path], typer.Argument(metavar="GOLD...")],
    model: ModelOption = None,
    rewrite: Annotated[bool, typer.Option(help="Include the rewrite format, which takes most of the time.")] = True,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Score the baseline, and each method in each format, on each gold file."""
    test_sets = [load_gold(path, Layout(encoding)) for path in gold_files]
    scores = [name for gold in test_sets for name in (f"{gold.name}: {HEADINGS[0]}", *HEADINGS[1:])]
    print_row(["Format", "Method", "Floor", *scores])
    print_row(["---"] * 3 + ["---:"] * len(scores))
    for form, method, floor, run in systems(model, rewrite):
        print_row([form, method, floor, *(cell for gold in test_sets for cell in cells(evaluate(gold, run(gold))))])


if __name__ == "__main__":
    with exit_on_bad_input():
        typer.run(main)
