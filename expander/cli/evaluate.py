"""`expander evaluate` and `expander review`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from expander.cli import options
from expander.errors import InputError

BASELINE = Path("baseline")
GATE_FAILED = 3
"""The exit status of a result that is not good enough; 1 is bad input and 2 a bad option."""


def _file_option(name: str, description: str) -> Any:
    return typer.Option(name, metavar="FILE", help=description)


def _gate_option(name: str, description: str) -> Any:
    return typer.Option(name, metavar="P", min=0, max=1, help=f"Exit with status {GATE_FAILED} {description}.")


def evaluate(
    gold: Annotated[
        Path,
        typer.Argument(
            metavar="GOLD",
            help="Labelled notes: JSON Lines, CASI's file, the paper's CSV, a review table, marked-up text, "
            "or a folder from wsrs.",
        ),
    ],
    predictions: Annotated[
        Path | None,
        _file_option(
            "--predictions",
            f'Score these spans or expanded texts in place of a model. "{BASELINE}" is the commonest sense.',
        ),
    ] = None,
    against: Annotated[
        Path | None,
        _file_option(
            "--against",
            f'Another run, or "{BASELINE}": exit {GATE_FAILED} if this one is significantly worse. '
            "A file of labels is taken as --second-labels.",
        ),
    ] = None,
    second_labels: Annotated[
        Path | None,
        _file_option("--second-labels", "Another labelling of the same notes, whose agreement is the upper bound."),
    ] = None,
    equivalents: Annotated[
        Path | None,
        _file_option("--equivalents", "More right wordings: a table of abbreviation and equivalent_expansions."),
    ] = None,
    labelled_only: Annotated[
        bool,
        typer.Option("--labelled-only", help="The notes hold unlabelled shorthand: score only the labels."),
    ] = False,
    split: Annotated[
        str | None, typer.Option("--split", metavar="NAME", help="Use one split of a folder from wsrs.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    errors: Annotated[
        bool, typer.Option("--errors", help="Also print each error in its context, which is note text.")
    ] = False,
    report: Annotated[Path | None, _file_option("--report", "Write a self-contained HTML report.")] = None,
    save: Annotated[Path | None, _file_option("--save", "Keep this run as JSON Lines, for --against.")] = None,
    min_accuracy: Annotated[float | None, _gate_option("--min-accuracy", "if total accuracy is lower")] = None,
    max_wrong_rate: Annotated[float | None, _gate_option("--max-wrong-rate", "if the wrong rate is higher")] = None,
    column: options.ColumnOption = "text",
    encoding: options.EncodingOption = "utf-8",
    model: options.ModelOption = None,
    dictionary: options.DictionaryOption = None,
    min_confidence: options.MinConfidenceOption = None,
    method: options.MethodOption = None,
    rewrite: options.RewriteOption = False,
    beams: options.BeamsOption = None,
    threshold: options.ThresholdOption = None,
    rounds: options.RoundsOption = None,
) -> None:
    """Score a model, or any system's predictions, against labelled notes."""
    from expander.dictionary.loading import load_dictionary
    from expander.evaluation import result, summary
    from expander.evaluation.gold import load_gold, load_run
    from expander.evaluation.reading import Layout
    from expander.evaluation.records import Run
    from expander.evaluation.running import run_baseline, run_model, save_run
    from expander.records.outputs import check_writable, refuse_overwriting

    choice = options.ModelChoice(model, min_confidence, method, rewrite, beams, threshold, rounds)
    if predictions and (given := options.as_arguments(**choice._asdict())):
        raise InputError(f"{given[0]} has no effect with --predictions, which runs no model")
    outputs = [path for path in (report, save) if path]
    refuse_overwriting(outputs, [gold, predictions, against, second_labels, equivalents, dictionary])
    for path in outputs:
        check_writable(path)

    layout = Layout(encoding, column, split)
    test_set = load_gold(gold, layout, equivalents=equivalents, labelled_only=labelled_only)

    def load(path: Path) -> Run:
        if path == BASELINE and not path.exists():
            return run_baseline(load_dictionary(dictionary, encoding), test_set)
        return load_run(path, test_set, layout)

    # Files first, so that a mismatch stops the command before the model has run.
    other = load(against) if against else None
    second = load_run(second_labels, test_set, layout, as_labels=True) if second_labels else None
    if other and other.is_labelling and not second:
        other, second = None, other
    run = load(predictions) if predictions else run_model(choice.load(load_dictionary(dictionary, encoding)), test_set)
    evaluation = result.evaluate(test_set, run, against=other, second_labels=second)

    if save:
        save_run(save, run, test_set)
    if report:
        from expander.evaluation.report import write_report

        write_report(report, evaluation)
    print((summary.as_json if as_json else summary.as_text)(evaluation, with_errors=errors))
    if failures := summary.gate_failures(evaluation, min_accuracy, max_wrong_rate):
        print(*(f"failed: {failure}" for failure in failures), sep="\n", file=sys.stderr)
        raise typer.Exit(GATE_FAILED)


def review(
    notes: Annotated[
        Path,
        typer.Argument(metavar="NOTES", help="The output of expand, or notes, of which the sample is expanded."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The table: .xlsx (safest), .csv or .tsv.")
    ],
    sample: Annotated[int, typer.Option("--sample", metavar="N", min=1, help="How many notes to draw.")] = 100,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Another seed draws another sample.")] = 0,
    column: options.ColumnOption = "text",
    encoding: options.EncodingOption = "utf-8",
    model: options.ModelOption = None,
    dictionary: options.DictionaryOption = None,
    min_confidence: options.MinConfidenceOption = None,
    method: options.MethodOption = None,
    rewrite: options.RewriteOption = False,
    beams: options.BeamsOption = None,
    threshold: options.ThresholdOption = None,
    rounds: options.RoundsOption = None,
) -> None:
    """Export a random sample of predictions for a clinician to correct; evaluate reads it back as gold."""
    from expander.dictionary.loading import load_dictionary
    from expander.evaluation.sampling import INSTRUCTIONS, export_review
    from expander.records.sources import Reading

    choice = options.ModelChoice(model, min_confidence, method, rewrite, beams, threshold, rounds)
    reading = Reading(column, encoding)
    drawn = export_review(
        notes, output, reading, lambda: choice.load(load_dictionary(dictionary, encoding)), size=sample, seed=seed
    )
    # The command must score the system that was reviewed, which need not be the bundled model.
    if drawn.ran_model:
        system = options.as_arguments(dictionary=dictionary, **choice._asdict())
    else:
        system = options.as_arguments(
            predictions=notes if notes.is_file() else "ALL_THESE_NOTES_IN_ONE_FILE",
            column=None if column == Reading.column else column,
        )
    if encoding != Reading.encoding and (dictionary or not drawn.ran_model):
        system += ["--encoding", encoding]
    command = shlex.join(["expander", "evaluate", str(output), *system])
    print(f"Wrote {drawn.notes:,} notes to {output}.\n\n{INSTRUCTIONS}\n\nThen run: {command}", file=sys.stderr)
