"""The report's plots, as SVG to go inline. They hold numbers only, never a user's text."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from expander.evaluation.confidence import CalibrationBin, Confidence

_BLUE, _RED, _GREY = "#1b5e8c", "#b3261e", "#667085"
_MARKED_FLOORS = (0.5, 0.7, 0.9, 0.99)


def draw_plots(confidence: Confidence) -> dict[str, str]:
    curve = confidence.curve
    return {
        "coverage": _trade_off(
            [(point.floor, point.coverage, point.wrong_rate) for point in curve],
            "Abbreviations expanded (coverage)",
            "Expansions that are right",
        ),
        "review": _trade_off(
            [(point.floor, point.unflagged_notes, point.unflagged_with_wrong) for point in curve],
            "Notes with nothing flagged",
            "Of those, free of wrong expansions",
        ),
        "calibration": _calibration(confidence.calibration),
    }


def _trade_off(points: Sequence[tuple[float, float | None, float | None]], across: str, up: str) -> str:
    """From each floor's share kept and share of that which is wrong."""
    drawn = {floor: (x, 1 - wrong) for floor, x, wrong in points if x is not None and wrong is not None}
    svg = io.StringIO()
    with _plot(svg, across, up) as axes:
        axes.plot([x for x, _ in drawn.values()], [y for _, y in drawn.values()], ".-", color=_BLUE)
        marked = {drawn[floor]: floor for floor in _MARKED_FLOORS if floor in drawn}
        for point, floor in marked.items():
            axes.plot(*point, "o", color=_RED, markersize=5)
            axes.annotate(f"{floor:g}", point, xytext=(5, 4), textcoords="offset points", color=_RED)
        axes.margins(0.12)
        # The margins must not suggest shares outside 0 to 100%.
        for get, put in ((axes.get_xlim, axes.set_xlim), (axes.get_ylim, axes.set_ylim)):
            low, high = get()
            slack = (high - low) * 0.09
            put((max(low, -slack), min(high, 1 + slack)))
    return _inline(svg)


def _calibration(bins: Sequence[CalibrationBin]) -> str:
    svg = io.StringIO()
    with _plot(svg, "Confidence stated", "Expansions that are right") as axes:
        most = max(each.expansions for each in bins)
        stated, right = [each.mean_confidence for each in bins], [each.accuracy for each in bins]
        axes.plot([0, 1], [0, 1], "--", color=_GREY, linewidth=1)
        axes.scatter(stated, right, [15 + 200 * each.expansions / most for each in bins], _BLUE, alpha=0.75)
        axes.set(xlim=(-0.04, 1.06), ylim=(-0.04, 1.06))
    return _inline(svg)


@contextmanager
def _plot(svg: io.StringIO, across: str, up: str) -> Iterator[Axes]:
    # Text stays text, and a fixed salt gives the same bytes for the same result.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": across, "font.size": 10}):
        figure = Figure(figsize=(3.9, 3.2), layout="constrained")
        axes = figure.subplots()
        axes.set(xlabel=across, ylabel=up)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e4e7ec")
        axes.set_axisbelow(True)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        yield axes
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda share, _: f"{round(share * 100, 3) + 0:g}%")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))


def _inline(svg: io.StringIO) -> str:
    """Without the XML prologue, which has no place in HTML."""
    text = svg.getvalue()
    return text[text.index("<svg") :]
