"""Turning one snippet of prose into shorthand."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

from msgspec import Struct

from expander.records.note import Expansion, Note
from expander.substitution.labelling import is_unit
from expander.substitution.long_forms import LongForms, Shortening


class Substitution(Struct, frozen=True):
    rate: float = 0.95
    """The chance that a long form is shortened."""
    sense_rates: Sequence[float] | None = None
    """A lower chance for some senses, by their place in `LongForms.senses`."""
    required: Mapping[int, int] = {}
    """Long forms that are always shortened, each with a place among its `LongForms.shortenings`."""


DENSE = Substitution()
_JOINED_UNITS = 0.3  # "5mg" for "5 mg"


def shorten(text: str, long_forms: LongForms, rng: Random, options: Substitution = DENSE) -> Note:
    """Shorten long forms. The result has spans for these substitutions only.

    >>> from expander.dictionary.senses import Dictionary, Sense
    >>> forms = LongForms(Dictionary([Sense("CP", "chest pain")]))
    >>> note = shorten("No chest pain.", forms, Random(0), Substitution(rate=1))
    >>> note.text, note.expansions[0].expansion
    ('No CP.', 'chest pain')
    """
    return shorten_found(text, long_forms.find(text), long_forms, rng, options)


def shorten_found(
    text: str, found: Iterable[tuple[int, int, int]], long_forms: LongForms, rng: Random, options: Substitution
) -> Note:
    """`shorten`, for a text on which `LongForms.find` has run already."""
    pieces: list[str] = []
    spans = []
    position = saved = 0
    for form, start, end in found:
        choices, required = long_forms.shortenings[form], options.required.get(form)
        choice = _choose(choices, rng, options) if required is None else choices[required]
        if choice is None:
            continue
        abbreviation = _capitalised(text[start:end], choice) if text[start].isupper() else choice.abbreviation
        # "b.i.d." at the end of a sentence brings its own full stop.
        end += abbreviation[-1] == "." and text.startswith(".", end)
        if start - 2 >= position and text[start - 2].isdigit() and text[start - 1] == " ":
            start -= abbreviation.isalpha() and is_unit(choice.expansion) and rng.random() < _JOINED_UNITS
        pieces += text[position:start], abbreviation
        spans.append(Expansion(start - saved, start - saved + len(abbreviation), abbreviation, choice.expansion))
        saved += end - start - len(abbreviation)
        position = end
    return Note("".join(pieces) + text[position:], tuple(spans))


def _choose(choices: Sequence[Shortening], rng: Random, options: Substitution) -> Shortening | None:
    choice = choices[0]
    if len(choices) > 1:
        pick = rng.random()
        for choice in choices:
            pick -= choice.share
            if pick < 0:
                break
    chance = rng.random()
    if chance < options.rate and (options.sense_rates is None or chance < options.sense_rates[choice.sense]):
        return choice
    return None


def _capitalised(long_form: str, choice: Shortening) -> str:
    """The sense's own spelling, but "Patient" gives "Pt" and "PATIENT" gives "PT"."""
    abbreviation = choice.abbreviation
    if abbreviation.islower() and choice.expansion[0].islower():
        return abbreviation.upper() if long_form.isupper() else abbreviation.capitalize()
    return abbreviation
