"""Reading the short forms in one run of characters without spaces, such as "HTN/CAD." or "x48hr"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from expander.dictionary.senses import Dictionary, Entry
from expander.dictionary.words import is_short_word, is_word, looks_like_shorthand

_LETTER = r"[A-Za-zµμ]"
_JOINING = r"[\w\u0300-\u036f\u00ad\u200b-\u200d\u2060]"  # combining accents and invisible marks are part of a word
_WORD = re.compile(rf"{_JOINING}+(?:['’`´](?={_LETTER})(?<=[^\W\d].){_JOINING}+)*")
_ATOM = re.compile(rf"{_LETTER}+|\d+|.", re.DOTALL)
_PLAIN = re.compile(rf"(?:{_LETTER}|[0-9²³])+")
_NUMBER_ENDING = re.compile(r"(?i:\d+(?:st|nd|rd|th)|\d*[1-9]0s|\d+00s)")
_LETTERS_THEN_NUMBER = re.compile(rf"({_LETTER}+)(?=\d)")
# Letters before a number are mostly a name (CD4, C5, H1N1) or a code. These are followed by a value.
_TAKES_A_VALUE = re.compile(
    r"(?i:(?:x|q|bp|hr|rr|temp|tm|tmax|sats?|wt|ht|hb|hgb|hct|wbc|plt|inr|bmi|gcs|ef|bs|bsl|bg|tsh|ldl|hdl|crp|esr"
    r"|egfr|bun|cr|na|mg|pod|dol|wk|max|approx|bac|etoh|dx|fx|po|[btq]id)\d"
    r"|t-?(?:3[4-9]|4[0-2]|9\d|10\d)(?!\d)|p(?:[4-9]\d|1\d\d)(?![\d.]\d|\d)|k\d\.\d|g\d\d?p\d|(?<=g\d)p\d)"
)
# No English word ends or starts like this, so a space was lost: "HOMEDX", "painprn", "DXNECK", "c/opain".
_FORM_AFTER_WORD = re.compile(r"(?i:([a-z]{3,})(?:[dfhst]x|prn))")
_WORD_AFTER_FORM = re.compile(r"(?i:(?:[dfh]x|(?<=\bc/)o|(?<=\bs/)p|(?<=\bd/)t)([a-z]{4,}))")
_NUMBER_GOES_ON = re.compile(r"[./:,-]\d")
_LONGEST_FORM = 14  # atoms


class Reading(NamedTuple):
    start: int
    end: int
    entry: Entry | None
    """None for what looks like shorthand but is not in the dictionary."""


def read_run(run: str, dictionary: Dictionary) -> tuple[Reading, ...]:
    """Of all the ways to read a run, the one that explains the most characters with the fewest forms.

    So "W/C-SPINE" is "W/" and "C-SPINE", although "W/C" is the longest match at its start.
    """
    cuts = _cuts(run, dictionary)
    best: dict[int, tuple[float, tuple[Reading, ...]]] = {len(run): (0.0, ())}
    for index in reversed(range(len(cuts) - 1)):
        start, following = cuts[index], cuts[index + 1]
        best[start] = best[following]
        if _is_unlisted(run, start, following, dictionary):
            best[start] = best[following][0], (Reading(start, following, None), *best[following][1])
        for end in cuts[index + 1 : index + 1 + _LONGEST_FORM]:
            entry = dictionary.lookup(run[start:end])
            if entry and _stands_alone(run, start, end, entry):
                score = end - start - 0.5 + best[end][0]
                if score >= best[start][0]:
                    best[start] = score, (Reading(start, end, entry), *best[end][1])
    return best[0][1]


def unsplittable_words(text: str) -> Iterator[re.Match[str]]:
    """Contractions, accented words and identifiers."""
    return (word for word in _WORD.finditer(text) if not _PLAIN.fullmatch(word[0]))


def _cuts(run: str, dictionary: Dictionary) -> list[int]:
    """The places where a short form may start or end."""
    cuts = set(range(len(run) + 1))
    for word in _WORD.finditer(run):
        cuts.difference_update(range(word.start() + 1, word.end()))
        cuts.update(_cuts_in_word(run, word, dictionary))
    return sorted(cuts)


def _cuts_in_word(run: str, word: re.Match[str], dictionary: Dictionary) -> list[int]:
    if word[0][-2:].lower() in ("'s", "’s"):
        owner = dictionary.lookup(word[0][:-2])
        return [word.end() - 2] if owner and not owner.also_a_word else []
    if not _PLAIN.fullmatch(word[0]) or _NUMBER_ENDING.fullmatch(word[0]):
        return []
    if (joined := _FORM_AFTER_WORD.fullmatch(run, *word.span())) and is_word(joined[1]):
        return [joined.end(1)]
    if (joined := _WORD_AFTER_FORM.fullmatch(run, *word.span())) and is_short_word(joined[1]):
        return [] if is_short_word(word[0]) else [joined.start(1)]
    cuts = [atom.start() for atom in _ATOM.finditer(run, *word.span())]
    for letters in _LETTERS_THEN_NUMBER.finditer(run, *word.span()):
        if _TAKES_A_VALUE.match(run, letters.start()):
            continue
        stem = letters[0][:-1].lower()
        if letters[0][-1] in "xX" and (stem in ("daily", "weekly") or (stem[1:] and dictionary.lookup(stem))):
            cuts.append(letters.end() - 1)  # "bidx5", "3cmx4cm"
        elif cuts[0] < letters.start() == cuts[1] and dictionary.lookup(run[letters.start() : word.end()]):
            return [letters.start()]  # "5cm2"
        else:
            return []
    return cuts


def _stands_alone(run: str, start: int, end: int, entry: Entry) -> bool:
    """False where the letters are only a piece of a number, a name or a longer form."""
    form, before, after = run[start:end], run[max(0, start - 2) : start], run[end : end + 2]
    if form[0].isdigit() and (before[-1:].isalnum() or re.fullmatch(r"\d[./:,-]", before)):
        return False
    if form[-1].isdigit() and _NUMBER_GOES_ON.match(after) and after[0] != ",":
        return False
    if after[:1] in ("'", "’") and run[end + 1 : end + 2].isalpha() and entry.also_a_word:
        return False
    if before[-1:] in ("'", "’") and before[:1].isalpha():
        return False
    if after[:1] == "&" and len(form) <= 2 and _lone_letter(run, end + 1):  # "AT&T"
        return False
    if form == "&":
        return not (_lone_letter(run, start - 1) or _lone_letter(run, end))
    if len(form) == 2 and "/" in form and form.lower() not in ("w/", "p/"):  # "S/PFALL" does not start with "s/"
        return not (before[-1:].isalpha() or after[:1].isalpha())
    if form in ("#", "@"):  # "###", "C#"
        return form not in (before[-1:], after[:1]) and not _lone_letter(run, start - 1)
    if not (len(form) == 1 and form.isalpha()):
        return not (re.fullmatch(r"-\d", after) and form.isalpha() and _names_a_thing(run, start, end))
    if re.fullmatch(r"-\d", after):  # "C-5"
        return _TAKES_A_VALUE.match(run, start) is not None
    if re.fullmatch(rf"-{_LETTER}", after):  # "T-cell", but "L-sided"
        return re.match(r"(?i:[lr]-side)", run[start:]) is not None
    joined = re.fullmatch(rf"{_LETTER}[-&+.]", before) or re.fullmatch(rf"[&+.]{_LETTER}", after)
    return not joined and not (re.fullmatch(rf"{_LETTER}\(", before) and after[:1] == ")")  # "tablet(s)"


def _names_a_thing(run: str, start: int, end: int) -> bool:
    """Whether the number after a hyphen is part of a name, as in "CD-4", and no value, as in "CPK-1400"."""
    one_digit = re.match(r"-\d(?![\d./:-]|[A-Za-z]{2})", run[end:])
    return one_digit is not None and run[start:end].isupper() and not _TAKES_A_VALUE.match(run[start:end] + "0")


def _lone_letter(run: str, index: int) -> bool:
    return index >= 0 and re.compile(rf"(?<![\w'/]){_LETTER}(?![\w/])").match(run, index) is not None


def _is_unlisted(run: str, start: int, end: int, dictionary: Dictionary) -> bool:
    form = run[start:end]
    return form.isascii() and form.isalpha() and looks_like_shorthand(form) and not dictionary.lookup(form)
