"""Stepping through a run, with its progress bar, logs, validation and checkpoints."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import jax
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from tensorboardX import SummaryWriter

from expander.errors import InputError
from expander.training.checkpoints import Checkpoints, History
from expander.training.learner import Learner, learning_rate
from expander.training.loss import Tally
from expander.training.packing import Batch
from expander.training.recipe import Recipe

Validation = Mapping[bool, Sequence[Batch]]
"""Fixed batches, by whether they are rewrites."""
Report = Callable[[int, Mapping[str, float], bool], None]
"""Takes a step, its figures, and whether they deserve a line of their own."""
_READ_EVERY = 10


def fit(
    learner: Learner,
    batches: Iterable[Batch],
    validation: Validation,
    recipe: Recipe,
    history: History,
    checkpoints: Checkpoints,
    logs: Path,
) -> None:
    """Learn from the batches of the steps after `history.step`, and bring `history` up to date."""
    steps, every = recipe.optimizer.steps, recipe.progress
    with _reporting(logs, history.step, steps) as report:
        if not history.step:
            record_validation(learner, validation, history, report)
        losses: list[jax.Array] = []
        since, examples_then = time.monotonic(), history.examples
        for batch in batches:
            losses.append(learner.learn(batch, history.step))
            history.step += 1
            history.examples += batch.examples
            validating, saving = (
                history.step % period == 0 or history.step == steps
                for period in (every.validate_every, every.checkpoint_every)
            )
            # Reading a loss waits for the device, so it is not done at every step.
            if not (validating or saving or len(losses) == _READ_EVERY):
                continue
            loss = sum(map(float, losses)) / len(losses)
            if not math.isfinite(loss) or (saving and not learner.is_finite()):
                raise InputError(
                    f"the loss or the weights are no longer finite at step {history.step}. Earlier checkpoints "
                    "are intact; start a new run with a lower `optimizer.learning_rate`"
                )
            seconds = time.monotonic() - since
            history.seconds += seconds
            figures = {
                "loss": loss,
                "learning_rate": learning_rate(recipe.optimizer, history.step - 1),
                "examples_per_second": (history.examples - examples_then) * jax.process_count() / seconds,
            }
            report(history.step, figures, saving)
            if validating:
                record_validation(learner, validation, history, report)
            if saving:
                checkpoints.save(learner.state, history)
            losses, since, examples_then = [], time.monotonic(), history.examples


def record_validation(learner: Learner, validation: Validation, history: History, report: Report | None) -> None:
    scores: dict[str, float] = {}
    for rewrite, batches in validation.items():
        tallies = [learner.measure(batch, rewrite) for batch in batches]
        total: Tally = jax.tree.map(lambda *counts: sum(counts), *jax.device_get(tallies))
        name = "rewrite" if rewrite else "site"
        ratios = {
            f"{name}_loss": (total.loss, total.tokens),
            f"{name}_accuracy": (total.right, total.outputs),
            "leave_accuracy": (total.left, total.to_leave),
        }
        scores |= {key: float(part / whole) for key, (part, whole) in ratios.items() if whole}
    if scores:
        history.validation.append({"step": history.step, **scores})
        if report:
            report(history.step, {f"validation/{name}": score for name, score in scores.items()}, True)


@contextmanager
def _reporting(logs: Path, done: int, steps: int) -> Iterator[Report]:
    if jax.process_index():
        yield lambda *_: None
        return
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[loss]}")
    with ExitStack() as stack:
        bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), speed_estimate_period=600))
        # TensorBoard drops what a killed run logged after the checkpoint that this one starts from.
        writer = stack.enter_context(SummaryWriter(str(logs), purge_step=done + 1, flush_secs=10))
        task = bar.add_task("Training", total=steps, completed=done, loss="")

        def report(step: int, figures: Mapping[str, float], aloud: bool) -> None:
            for name, figure in figures.items():
                writer.add_scalar(name, figure, step)
            if "loss" in figures:
                bar.update(task, completed=step, loss=f"loss {figures['loss']:.3f}")
            if aloud:
                line = ", ".join(f"{name} {figure:.5g}" for name, figure in figures.items())
                bar.console.print(f"step {step}: {line}", soft_wrap=True, highlight=False)

        yield report
