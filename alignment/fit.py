"""What it costs to read a short form as the words that start at some place in the expanded text.

The letters are dealt out, in order, to the words. A letter is free where it opens a word or
stands for it ("q", "every"), cheap further inside a word, and dear where no word takes it.
"""

from typing import NamedTuple

import numpy as np

from alignment.compiled import Floats, Integers, compiled, inlined
from alignment.forms import LABEL, LISTED_ONLY, SHORTHAND, WORD, Forms, extend_fingerprint
from alignment.tokens import DIGITS, INITIAL_MASK, LETTERS, SYMBOL, Tokens
from alignment.traits import AFTER_BREAK, BINDING, CLASSIFIER, INNER_PUNCTUATION, LEADING, reading_bit

NEVER = 1e9
MAX_EXPANSION_TOKENS = 32

_PAIR = 0.5
_LISTED_TOKEN = -1.5
_LISTED_FRAGMENT = 0.4  # the y of "y.o" is listed, but is no reason to take the form apart
_INNER_LETTER = 0.08
_INNER_START = 0.25
_MISSED_LETTER = 0.55
_MISSED_INITIAL = 0.8
_MISSED_ENDING = 0.25  # the x of "hx" and the s of "UTIs"
_MISSED_SIGN = 0.9
_MISSED_LEADING_SIGN = 2.7
_OPAQUE = 1.5  # all the letters together, as in "gtt" for "drops"
_SPARE_WORD = 0.6
_SPARE_LINK = 0.2
_SPARE_NUMBER = 1.5
_SPARE_COMMA = 0.4
_SPARE_PUNCTUATION = 0.1
_LOOSE_END = 0.9
_LATE_START = 0.15
_PREAMBLE = 1.6  # a word ahead of the one that the first letter opens: "severe chest pain"
_COPIED_WORD = 0.3
_COPIED_SYMBOL = 0.6
_COPIED_COUNT = 0.5  # the 7 of "7hr" was kept, not expanded


class Spelling(NamedTuple):
    """A short form, laid out for pricing."""

    keys: Integers
    letters: Integers
    readings: Integers
    """For each letter, the trait of the words that it stands for."""
    misses: Floats
    """For each letter, the cost of leaving it out."""
    shape: int
    number: int
    opaque_price: float
    opening_price: float
    listed_price: float


@compiled
def spell(original: Tokens, forms: Forms, form: int) -> Spelling:
    characters, keys, kinds, starts, ends, _ = original
    first, last, shape = forms.firsts[form], forms.lasts[form], forms.shapes[form]
    size = ends[last - 1] - starts[first]
    letters, readings, misses = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    count = parts = numbers = 0
    for token in range(first, last):
        parts, numbers = parts + (kinds[token] != SYMBOL), numbers + (kinds[token] == DIGITS)
        for position in range(starts[token], ends[token]):
            letter, is_last = characters[position], position == ends[last - 1] - 1
            if kinds[token] == SYMBOL:
                if count and (_is_joiner(letter) or letter == letters[count - 1]):
                    continue
                miss = _MISSED_SIGN if first < token < last - 1 else _MISSED_LEADING_SIGN
                if last - first == 1:
                    miss = NEVER if shape == WORD else _MISSED_SIGN
            elif kinds[token] == DIGITS:
                miss = _MISSED_SIGN if count else _MISSED_LEADING_SIGN
            elif count > (shape == WORD) and (letter == ord("x") or (letter == ord("s") and is_last)):
                miss = _MISSED_ENDING
            elif shape == WORD and not (letter == ord("a") and count > 3):  # "hepta", "gynae"
                miss = NEVER
            else:
                miss = _MISSED_LETTER if count else _MISSED_INITIAL
            letters[count], readings[count], misses[count] = letter, reading_bit(letter), miss
            count += 1

    is_fragment = _touches(original, first, -1, LETTERS) or _touches(original, last - 1, 1, LETTERS)
    among_counts = numbers and (_touches(original, first, -1, DIGITS) or _touches(original, last - 1, 1, DIGITS))
    return Spelling(
        keys[first:last],
        letters[:count],
        readings[:count],
        misses[:count],
        shape,
        forms.spellings[form],
        _OPAQUE if shape >= SHORTHAND and not numbers else NEVER,
        _PAIR + (2 * _COPIED_COUNT if among_counts else 0.0),  # "G2P1" is two short forms
        _LISTED_FRAGMENT if count == 1 and is_fragment else _LISTED_TOKEN * max(1, parts),
    )


@inlined
def _is_joiner(character: int) -> bool:
    return character in (ord("-"), ord("/"), ord("."), ord(":"), ord("'"))


@inlined
def _touches(tokens: Tokens, token: int, step: int, kind: int) -> bool:
    """Whether a token of this kind follows, in the direction of `step`, with no space between.

    Letters count across one symbol too.
    """
    found = False
    for _ in range(2 if kind == LETTERS else 1):
        earlier = min(token, token + step)
        token += step
        if not 0 <= token < len(tokens.kinds) or tokens.ends[earlier] != tokens.starts[earlier + 1]:
            break
        found = tokens.kinds[token] == kind
        if tokens.kinds[token] != SYMBOL:
            break
    return found


@inlined
def price_listed(form: Spelling, listed: Integers, keys: Integers, start: int, prices: Floats) -> None:
    """Lower `prices[n]` where the dictionary lists tokens `start` to `start + n` for the form."""
    fingerprint = form.number
    for extra in range(len(prices)):
        fingerprint = extend_fingerprint(fingerprint, keys[start + extra])
        place = np.searchsorted(listed, 2 * fingerprint + 1, side="right") - 1
        if place < 0 or listed[place] >> 1 != fingerprint:
            break
        if listed[place] & 1:
            prices[extra] = min(prices[extra], form.listed_price)


@inlined
def price_unlisted(
    form: Spelling, expanded: Tokens, traits: Integers, start: int, budget: float, prices: Floats, dealt: Floats
) -> None:
    """Set `prices[n]` to the cost of reading the form as tokens `start` to `start + n`, within a budget.

    `dealt` is working space: `dealt[0, k]` is the cost of the words so far with `k` letters dealt out.
    """
    count = len(form.letters)
    dealt[0, 0] = 0.0
    for letter in range(count):
        dealt[0, letter + 1] = dealt[0, letter] + form.misses[letter]
    dealt[0, count] = min(dealt[0, count], form.opaque_price)
    written, copied, brackets, surcharge, cheapest = 0, 0, 0, form.opening_price, 0.0
    readable = form.shape != LISTED_ONLY and expanded.kinds[start] != SYMBOL
    for token in range(start, start + len(prices) if readable else start):
        key, kind = expanded.keys[token], expanded.kinds[token]
        if cheapest + surcharge > budget or (token > start and traits[token] & AFTER_BREAK):
            break
        is_copy = False
        for place in range(len(form.keys)):
            is_copy = is_copy or form.keys[place] == key
        copied += is_copy
        if kind == SYMBOL:
            symbol = key & INITIAL_MASK
            brackets += (symbol == ord("(")) - (symbol == ord(")"))
            if brackets < 0 or not traits[token] & INNER_PUNCTUATION:
                break
            surcharge += _COPIED_SYMBOL if is_copy else _SPARE_COMMA if symbol == ord(",") else _SPARE_PUNCTUATION
            price = dealt[0, count] if symbol == ord(")") else NEVER
        else:
            written += expanded.ends[token] - expanded.starts[token]
            price, cheapest = _deal(form, expanded, token, traits[token], token == start, dealt)
            if is_copy and kind == LETTERS:
                surcharge += _COPIED_WORD
            elif key == form.keys[0] and token == start:
                surcharge += _COPIED_COUNT
            elif key == form.keys[-1]:  # the number belongs to "heart sound 1", but not to "day 1"
                price += -_INNER_LETTER if form.shape == LABEL and token > start + 1 else _COPIED_COUNT
        if copied >= len(form.keys):  # the form is still there, whole
            if form.shape == LABEL and traits[start] & CLASSIFIER and token - start == copied:
                prices[token - start] = _PAIR
            break
        if brackets == 0 and written > count:
            prices[token - start] = max(0.0, price + surcharge)


@inlined
def _deal(form: Spelling, expanded: Tokens, token: int, traits: int, opens: bool, dealt: Floats) -> tuple[float, float]:
    """Take one more word into `dealt[0]`; return the cost of ending here, and the least of going on."""
    letters, count = form.letters, len(form.letters)
    begin, end, is_number = expanded.starts[token], expanded.ends[token], expanded.kinds[token] == DIGITS
    initial, leads = expanded.characters[begin], traits & LEADING != 0
    spare = _SPARE_NUMBER if is_number else _SPARE_LINK if leads or end - begin == 1 else _SPARE_WORD
    for letter in range(count):  # "C1" is the first cervical vertebra: a sign may come out of turn
        if letters[letter] <= ord("9") and (
            traits & form.readings[letter] or (end - begin == 1 and letters[letter] == initial)
        ):
            spare = _INNER_LETTER - _MISSED_SIGN if opens or is_number else 0.0
    following = expanded.keys[min(token + 1, len(expanded.keys) - 1)] & INITIAL_MASK
    is_preamble = opens and spare == _SPARE_WORD and following == letters[0] and not traits & CLASSIFIER
    if opens:
        spare += _LOOSE_END if traits & BINDING else 0.0 if leads else _LATE_START

    for letter in range(count + 1):
        dealt[1, letter] = NEVER
    for taken in range(count):
        cost, position = dealt[0, taken], begin
        if cost >= NEVER:
            continue
        if letters[taken] != initial and traits & form.readings[taken]:
            dealt[1, taken + 1] = min(dealt[1, taken + 1], cost)
            continue
        for letter in range(taken, count):
            found = position
            while found < end and expanded.characters[found] != letters[letter]:
                found += 1
            if letter == taken and found > begin:
                if found == end or leads or (form.shape == WORD and taken == 0):
                    break
                cost += spare + _INNER_START
            elif found == end:
                cost += form.misses[letter]
            elif letter > taken:
                cost += _INNER_LETTER
            if found < end:
                position = found + 1
            dealt[1, letter + 1] = min(dealt[1, letter + 1], cost)

    for letter in range(count):
        dealt[1, letter + 1] = min(dealt[1, letter + 1], dealt[1, letter] + form.misses[letter])
    ending = min(dealt[1, count], dealt[0, count] + spare + (_LOOSE_END if leads else 0.0))
    cheapest = NEVER
    for letter in range(count + 1):
        skipped = dealt[0, letter] + spare + (_PREAMBLE if is_preamble and letter < count else 0.0)
        dealt[0, letter] = min(dealt[1, letter], skipped)
        cheapest = min(cheapest, dealt[0, letter])
    return ending, cheapest
