"""Scoring saved predictions, with SciPy's resampling as the peer for the statistics."""

from collections.abc import Iterator
from functools import partial

import msgspec
import numpy as np
from scipy import stats

from eval.benchmarks.timing import Inputs, Timing, best_seconds, run_command
from expander.dictionary.loading import bundled_dictionary
from expander.evaluation.comparison import PERMUTATIONS, paired_test
from expander.evaluation.gold import load_gold
from expander.evaluation.judging import judge
from expander.evaluation.metrics import RATIOS, RESAMPLES, Counts, ratios, score
from expander.evaluation.records import Gold, Run
from expander.evaluation.result import evaluate
from expander.evaluation.running import run_baseline, save_run
from expander.records.splice import splice

LARGE = 10_000


def run(inputs: Inputs) -> Iterator[Timing]:
    small = load_gold(inputs.gold)
    repeated = (small.notes[number % len(small.notes)] for number in range(LARGE))
    large = Gold("large", tuple(msgspec.structs.replace(each, id=str(n)) for n, each in enumerate(repeated)))
    for gold in (small, large):
        predicted = run_baseline(bundled_dictionary(), gold)
        size = len(gold.notes)
        yield from _commands(inputs, gold, predicted)
        seconds = best_seconds(partial(evaluate, gold, predicted))
        yield Timing(f"evaluate() in Python, {size:,} notes", size, "notes", seconds)
        yield from _statistics(gold, predicted)


def _commands(inputs: Inputs, gold: Gold, predicted: Run) -> Iterator[Timing]:
    labels, spans, texts = (inputs.scratch / f"evaluate-{name}.jsonl" for name in ("labels", "spans", "texts"))
    save_run(labels, Run("labels", [each.note for each in gold.notes]), gold)
    save_run(spans, predicted, gold)
    written = [{"expanded_text": splice(note).expanded_text} for note in predicted.notes]
    texts.write_bytes(msgspec.json.Encoder().encode_lines(written))
    run_command("expander", "evaluate", labels, "--predictions", texts)  # fills Numba's cache
    size = len(gold.notes)
    for task, options in {
        "spans": [spans],
        "spans, with a report": [spans, "--report", inputs.scratch / "evaluate-report.html"],
        "expanded texts": [texts],
    }.items():
        seconds, megabytes = run_command("expander", "evaluate", labels, "--predictions", *options)
        yield Timing(f"expander evaluate, {task}, {size:,} notes", size, "notes", seconds, megabytes)


def _statistics(gold: Gold, predicted: Run) -> Iterator[Timing]:
    """The peer is handed ready counts, and sums them with one matrix product a batch."""
    judged = [judge(each, note) for each, note in zip(gold.notes, predicted.notes, strict=True)]
    perfect = [judge(each, each.note) for each in gold.notes]
    size = len(judged)
    counts = np.array([Counts.of(each) for each in judged + perfect], dtype=np.float64)

    def scores(rows: np.ndarray, names: tuple[str, ...] = tuple(RATIOS), axis: int = -1) -> np.ndarray:
        batch = np.atleast_2d(rows).astype(int)
        totals = np.array([np.bincount(row, minlength=len(counts)) for row in batch]) @ counts
        return np.array([ratios(name, totals) for name in names]).reshape(len(names), *rows.shape[:-1])

    def gap(one: np.ndarray, other: np.ndarray, axis: int = -1) -> np.ndarray:
        return (scores(one, ("total_accuracy",)) - scores(other, ("total_accuracy",)))[0]

    ours, theirs = np.arange(size), np.arange(size) + size
    bootstrap = partial(stats.bootstrap, (ours,), scores, n_resamples=RESAMPLES, method="percentile", batch=200)
    permute = partial(
        stats.permutation_test, (ours, theirs), gap, permutation_type="samples", n_resamples=PERMUTATIONS, batch=200
    )
    for task, work, peer_name, peer in (
        ("Bootstrap intervals", partial(score, judged), "scipy.stats.bootstrap", bootstrap),
        ("Paired test", partial(paired_test, judged, perfect), "scipy.stats.permutation_test", permute),
    ):
        peer_timing = Timing(peer_name, size, "notes", best_seconds(peer, repeats=1 if size == LARGE else 3))
        yield Timing(f"{task}, {size:,} notes", size, "notes", best_seconds(work), peer=peer_timing)
