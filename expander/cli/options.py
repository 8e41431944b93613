"""Options that several commands share. `None` stands for the library's default."""

from pathlib import Path
from typing import Annotated

import typer

from expander.inference.settings import Method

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
