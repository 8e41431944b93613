"""Short forms that no dictionary lists, and names that spell ones that it does."""

import re
from random import Random

from expander.dictionary.senses import Dictionary
from expander.dictionary.words import GRAMMAR_WORDS
from expander.records.note import LEAVE
from expander.training.pieces import SPACE, Piece, is_plain_word

_FILLERS = GRAMMAR_WORDS | frozenset(
    "after also and are been but by can for have her his may not of our she than that the their "  # noqa: SIM905
    "there these they this to was we were when which will with you your".split()
)
_SAYABLE = re.compile(r"(?:[bcdfghj-np-tvwyz]|[bcfgp][lr]|[cst]h|st)?[aeiou]{1,2}(?:[b-df-hk-np-tvxz][aeiouy]?)?")
# "Seen by PA" is shorthand although it stands where a name could.
_PERSON_OR_PLACE = re.compile(
    r"nurs|doctor|physician|therap|assistant|ist\b|ian\b|officer|worker|practi|surge|manager|team|unit\b|"
    r"ward|care|clinic|department|room|home|hospital|service|patient|ology|mother|father|medic"
)
_FIRST_NAMES = "Maria James Aisha Tom Wei Helen Omar Priya Luis Grace Ivan Ruth Sam Nina David Joy".split()  # noqa: SIM905
_SURNAMES = "Smith Patel Garcia Nguyen Okafor Jones Kim Brown Rossi Cohen Murphy Khan Silva Chen".split()  # noqa: SIM905
_RELATIVES = "wife husband daughter son sister brother partner friend carer niece grandson neighbour".split()  # noqa: SIM905
_AS_A_NAME = """\
{relative} _ at bedside
lives with {relative} _
spoke to {relative}, _, by phone
brought in by her {relative} _
his {relative} _ will collect him
next of kin is _ {surname}
discussed with _ {surname}
seen with {first} _
{first} _ attended today
message left for {first} _
_ {surname} was informed
thank you for seeing _
prefers to be called _
hi _, thanks for the update
_ says she feels better
_ tells me he is sleeping well
reviewed by consultant {first} _
attending: {first} _
the _ family were updated
moved to _ Ward
bed booked on _ ward
resident at _ House
lives on _ Street
followed at _ Valley Hospital
recently back from _ City
works for _ Ltd
uses the _ brand
device made by _ Medical""".splitlines()
_AS_INITIALS = """\
initialled _
checked and signed off, _
entered by {first} {surname} (_)
note written by _ for {surname}
scribe initials _
countersigned _
typist: _
witness initials _
{surname} / _
thanks, _
many thanks _
our ref _/{number}
lot _ {number}""".splitlines()


def invent_short_form(pieces: list[Piece], rng: Random) -> list[Piece]:
    """Shorten one phrase to its initials, or one word, so that a model learns to score a user's new senses."""
    words = {
        index
        for index, piece in enumerate(pieces)
        if len(piece.text) > 2 and is_plain_word(pieces, index) and piece.text.lower() not in _FILLERS
    }
    starts = sorted(index for index in words if index + 2 in words or len(pieces[index].text) > 5)
    if not starts:
        return pieces
    first = last = rng.choice(starts)
    while last + 2 in words and last - first < 6 and (len(pieces[first].text) <= 5 or rng.random() < 0.65):
        last += 2
    phrase = [piece.text.lower() for piece in pieces[first : last + 1 : 2]]
    short = "".join(word[0] for word in phrase).upper() if first < last else _clip(phrase[0], rng)
    return [*pieces[:first], Piece(short, " ".join(phrase), invented=True), *pieces[last + 1 :]]


def _clip(word: str, rng: Random) -> str:
    if rng.random() < 0.7:
        return word[: rng.randint(3, min(6, len(word) - 2))]
    return (word[0] + re.sub("[aeiou]", "", word[1:]))[: rng.randint(3, 6)]


class Namesakes:
    """Writes clauses in which the letters of a short form are a name or initials, to be left alone."""

    def __init__(self, dictionary: Dictionary) -> None:
        forms = sorted(
            form
            for form, entry in dictionary.entries.items()
            if form.isascii() and form.isalpha() and not _PERSON_OR_PLACE.search(" ".join(entry.expansions))
        )
        names = [form.title() for form in forms if len(form) > 1 and _SAYABLE.fullmatch(form)]
        initials = [form.upper() for form in forms if len(form) in (2, 3)]
        self._clauses = [(clause, names) for clause in _AS_A_NAME if names]
        self._clauses += [(clause, initials) for clause in _AS_INITIALS if initials]

    def add(self, pieces: list[Piece], rng: Random) -> list[Piece]:
        """Put one such clause before or after the text."""
        if not self._clauses:
            return pieces
        template, forms = rng.choice(self._clauses)
        before, after = template.format(
            first=rng.choice(_FIRST_NAMES),
            surname=rng.choice(_SURNAMES),
            relative=rng.choice(_RELATIVES),
            number=rng.randrange(10, 9999),
        ).split("_")
        clause = [Piece(before), Piece(rng.choice(forms), LEAVE), Piece(after)]
        first, second = (clause, pieces) if rng.random() < 0.4 else (pieces, clause)
        is_closed = first and first[-1].text.endswith((".", "?", "!"))
        return [*first, Piece("" if is_closed else rng.choice(".,;")), SPACE, *second]
