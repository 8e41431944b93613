"""Turning one snippet of prose into shorthand."""

from collections.abc import Collection, Sequence
from random import Random

from msgspec import Struct

from expander.records.note import Expansion, Note
from expander.substitution.labelling import label_sites
from expander.substitution.long_forms import LongForms, Shortening


class Substitution(Struct, frozen=True):
    rate: float = 0.95
    """The chance that a long form is shortened."""
    sense_rates: Sequence[float] | None = None
    """A lower chance for some senses, by their place in `LongForms.senses`."""
    required: Collection[int] = ()
    """Senses that are shortened wherever their long form stands."""
    label_known: bool = True
    """Whether an abbreviation that is in the text already, and has one sense, is taken to have it."""


DENSE = Substitution()


def substitute(text: str, long_forms: LongForms, rng: Random, options: Substitution = DENSE) -> Note:
    """Shorten long forms, and give every site of the result a span.

    >>> from expander.dictionary.senses import Dictionary, Sense
    >>> forms = LongForms(Dictionary([Sense("CP", "chest pain")]))
    >>> note = substitute("No chest pain.", forms, Random(0), Substitution(rate=1))
    >>> note.text, note.expansions[0].expansion
    ('No CP.', 'chest pain')
    """
    return label_sites(shorten(text, long_forms, rng, options), long_forms.dictionary, options.label_known)


def shorten(text: str, long_forms: LongForms, rng: Random, options: Substitution = DENSE) -> Note:
    """Shorten long forms. The result has spans for these substitutions only."""
    pieces = []
    spans = []
    position = saved = 0
    for form, start, end in long_forms.find(text):
        choice = _choose(long_forms.shortenings[form], rng, options)
        if choice is None:
            continue
        abbreviation = _in_case_of(text[start:end], choice)
        # "b.i.d." at the end of a sentence brings its own full stop.
        end += abbreviation[-1] == "." and text.startswith(".", end)
        pieces += text[position:start], abbreviation
        spans.append(Expansion(start - saved, start - saved + len(abbreviation), abbreviation, choice.expansion))
        saved += end - start - len(abbreviation)
        position = end
    return Note("".join(pieces) + text[position:], tuple(spans))


def _choose(choices: Sequence[Shortening], rng: Random, options: Substitution) -> Shortening | None:
    for choice in choices:
        if choice.sense in options.required:
            return choice
    if len(choices) > 1:
        # Each step of commonness is about three times the share of the one below.
        choices = rng.choices(choices, [3**choice.commonness for choice in choices])
    rate = options.rate
    if options.sense_rates is not None:
        rate = min(rate, options.sense_rates[choices[0].sense])
    return choices[0] if rng.random() < rate else None


def _in_case_of(long_form: str, choice: Shortening) -> str:
    """The sense's own spelling, but "Patient" gives "Pt" and "PATIENT" gives "PT"."""
    abbreviation = choice.abbreviation
    if long_form[0].isupper() and abbreviation.islower() and choice.expansion[0].islower():
        return abbreviation.upper() if long_form.isupper() else abbreviation.capitalize()
    return abbreviation
