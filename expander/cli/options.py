"""Options that several commands share. `None` stands for the library's default."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from expander.inference.settings import Method

if TYPE_CHECKING:
    from expander import Expander
    from expander.dictionary.senses import Dictionary

ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="DIR_OR_HUB_ID", help="A T5 to use in place of the bundled one."),
]
DictionaryOption = Annotated[
    Path | None,
    typer.Option(
        "--dictionary",
        metavar="FILE",
        help="A table (abbreviation, expansion) of your own short forms, laid over the bundled ones.",
    ),
]
MinConfidenceOption = Annotated[
    float | None,
    typer.Option("--min-confidence", metavar="P", help="Leave a site as written below this confidence, from 0 to 1."),
]
MethodOption = Annotated[
    Method | None,
    typer.Option("--method", help="One pass, re-feed the best output, or elicit more (the default)."),
]
RewriteOption = Annotated[
    bool, typer.Option("--rewrite", help="Have the model rewrite the whole text, as in the paper. Slower.")
]
BeamsOption = Annotated[int | None, typer.Option("--beams", metavar="N", help="Width of the beam search.")]
ThresholdOption = Annotated[
    float | None,
    typer.Option("--threshold", metavar="LOGP", help="Log-likelihood that an output needs to be fed back in."),
]
RoundsOption = Annotated[
    int | None, typer.Option("--rounds", metavar="N", help="Most passes of the model over one text.")
]
EncodingOption = Annotated[
    str,
    typer.Option("--encoding", metavar="NAME", help="Encoding of your text files, such as cp1252 or utf-16."),
]
ColumnOption = Annotated[
    str, typer.Option("--column", metavar="NAME", help="The column or JSON field that holds the note.")
]


class ModelChoice(NamedTuple):
    """The options that choose a model and how it runs, under `Expander`'s names for them."""

    model: str | None
    min_confidence: float | None
    method: Method | None
    rewrite: bool
    beams: int | None
    threshold: float | None
    rounds: int | None

    def load(self, dictionary: "Dictionary") -> "Expander":
        from expander import Expander

        expander = Expander(dictionary=dictionary, **self._asdict())
        gc.freeze()  # or every full collection would walk through JAX's modules and the dictionary
        return expander


def as_arguments(**options: object) -> list[str]:
    """The options that were given, as they are typed.

    >>> as_arguments(model=None, min_confidence=0, rewrite=True, lines=False)
    ['--min-confidence', '0', '--rewrite']
    """
    arguments = []
    for name, value in options.items():
        if value is not None and value is not False:
            arguments += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return arguments
