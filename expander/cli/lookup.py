"""`expander lookup`: what a short form can mean."""

import difflib
from typing import Annotated

import typer

from expander.cli import options
from expander.errors import InputError

_HOW_OFTEN = {5: "usually", 4: "often", 3: "sometimes", 2: "seldom", 1: "rarely"}


def lookup(
    abbreviation: Annotated[str, typer.Argument(metavar="ABBREVIATION", help="As written: PT, b.i.d. or UTIs.")],
    dictionary: options.DictionaryOption = None,
    encoding: options.EncodingOption = "utf-8",
) -> None:
    """Show the senses of a short form, commonest first."""
    from expander.dictionary.loading import load_dictionary
    from expander.dictionary.senses import fold

    senses = load_dictionary(dictionary, encoding)
    written = abbreviation.strip()
    entry = senses.lookup(written) or senses.lookup(written.removesuffix("."))
    if entry is None:
        nearest = difflib.get_close_matches(fold(written), senses.entries, n=3, cutoff=0.75)
        hint = f"did you mean {' or '.join(nearest)}?" if nearest else "add it with --dictionary"
        raise InputError(f"{written!r} is not in the dictionary; {hint}")
    width = max(map(len, entry.expansions))
    for sense in entry.senses:
        typer.echo(f"{sense.expansion:<{width}}  {_HOW_OFTEN[sense.commonness]}")
    if entry.also_a_word:
        typer.echo(f"{written} is also a word, name or label, and is then left as written.")
