"""An evaluation as one self-contained HTML page."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from expander.evaluation.result import CONTEXT_CHARACTERS, Evaluation
from expander.evaluation.summary import METRICS, SHOWN_FLOORS, percent, percent_range, verdict
from expander.records.outputs import atomic_output


def render_report(result: Evaluation) -> str:
    plots = {}
    if result.confidence:
        from expander.evaluation.plots import draw_plots  # Matplotlib takes half a second to import

        plots = draw_plots(result.confidence)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, percent_range=percent_range, verdict=verdict, number="{:,}".format)
    return environment.get_template("report.html.jinja").render(
        result=result, plots=plots, metrics=METRICS, floors=SHOWN_FLOORS, context_characters=CONTEXT_CHARACTERS
    )


def write_report(path: Path, result: Evaluation) -> None:
    with atomic_output(path) as file:
        file.write(render_report(result).encode(errors="replace"))
