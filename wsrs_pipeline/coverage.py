"""The report on how many examples each sense has, before and after balancing."""

import base64
import io
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader
from msgspec import Struct, to_builtins

from wsrs_pipeline.job import Job
from wsrs_pipeline.lottery import Integers, Quotas


class SenseCoverage(Struct, frozen=True):
    abbreviation: str
    expansion: str
    commonness: int
    before: int
    """Distinct snippets that hold its long form."""
    after: int
    """Pairs that show its short form."""


def tabulate(examples: Integers, quotas: Quotas, job: Job) -> Any:
    counts = zip(job.long_forms.senses, quotas.found.tolist(), examples.tolist(), strict=True)
    return to_builtins(
        [SenseCoverage(s.abbreviation, s.expansion, s.commonness, before, after) for s, before, after in counts]
    )


def plot(senses: Sequence[SenseCoverage]) -> bytes:
    """A PNG of examples a sense, from the best covered sense to the worst."""
    from matplotlib.figure import Figure  # workers, which import this module, need not have it

    figure = Figure(figsize=(8, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for label, colour, counts in (
        ("Before: snippets that hold the long form", "#b45309", [sense.before for sense in senses]),
        ("After: pairs that show the short form", "#1d4ed8", [sense.after for sense in senses]),
    ):
        ranked = sorted(filter(None, counts), reverse=True)
        axes.plot(range(1, len(ranked) + 1), ranked, color=colour, linewidth=2, label=label)
    axes.set(xlim=(-len(senses) / 100, len(senses) + 1), ylim=(0.8, max(10, axes.get_ylim()[1] * 1.5)))
    axes.set(yscale="log", xlabel="Senses, from most examples to fewest", ylabel="Examples")
    axes.set_title("Examples per sense, before and after balancing", loc="left")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.grid(axis="y", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def page(senses: Sequence[SenseCoverage], image: bytes) -> bytes:
    missing = sorted((sense for sense in senses if not sense.after), key=lambda sense: -sense.commonness)
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("coverage.html")
    return template.render(total=len(senses), missing=missing, image=base64.b64encode(image).decode()).encode()
