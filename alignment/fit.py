"""What it costs to read a short form as the words that start at some place in the expanded text.

The letters are dealt out, in order, to the words. A letter is free where it opens a word or
stands for it ("q", "every"), cheap further inside a word, and dear where no word takes it.
"""

import numpy as np

from alignment.compiled import Floats, Integers, compiled
from alignment.forms import LABEL, LISTED_ONLY, SHORTHAND, WORD, Forms, extend_fingerprint
from alignment.lexicon import BINDING_WORDS, LEADING_WORDS, READINGS
from alignment.tokens import DIGITS, INITIAL_MASK, LETTERS, SYMBOL, Tokens, tokenize

NEVER = 1e9
MAX_EXPANSION_TOKENS = 24

_PAIR = 0.5
LISTED_TOKEN = -1.5
_INNER_LETTER = 0.08
_INNER_START = 0.25
_MISSED_LETTER = 0.55
_MISSED_INITIAL = 0.8
_MISSED_ENDING = 0.25  # the x of "hx" and the s of "UTIs"
_MISSED_DIGIT = 0.9
_OPAQUE = 1.5  # all the letters together, as in "gtt" for "drops"
_SPARE_WORD = 0.6
_SPARE_COMMA = 0.4
_SPARE_LINK = 0.2
_SPARE_NUMBER = 1.5
_LOOSE_END = 0.9
_COPIED_TOKEN = 0.3
_COPIED_EDGE = 0.5  # the 7 of "7hr" was kept, not expanded
_LATE_START = 0.15
_LABEL_REPEATED = -0.35

_READERS = np.array([ord(character) for character, words in READINGS.items() for _ in words.split()])
_READINGS = tokenize(list(READINGS.values())).keys
_READINGS, _READERS = _READINGS[np.argsort(_READINGS)], _READERS[np.argsort(_READINGS)]
_LEADING, _BINDING = tokenize([LEADING_WORDS]).keys, tokenize([BINDING_WORDS]).keys
_JOINERS = np.array([ord(character) for character in "-/.:'"])
_INNER_PUNCTUATION = np.array([ord(character) for character in ",-/'()&+%."])


@compiled
def _among(value: int, values: Integers) -> bool:
    for other in values:  # noqa: SIM110 (Numba does not compile generator expressions)
        if other == value:
            return True
    return False


@compiled
def _stands_for(character: int, word: int) -> bool:
    place = np.searchsorted(_READINGS, word)
    while place < len(_READINGS) and _READINGS[place] == word:
        if _READERS[place] == character:
            return True
        place += 1
    return False


@compiled
def spell(original: Tokens, forms: Forms, form: int, letters: Integers, misses: Floats) -> int:
    """Write the form's letters and the cost of leaving out each one, and return their number."""
    first, last, count = forms.firsts[form], forms.lasts[form], 0
    for token in range(first, last):
        kind = original.kinds[token]
        for position in range(original.starts[token], original.ends[token]):
            letter = original.characters[position]
            if kind == SYMBOL and token > first and (_among(letter, _JOINERS) or letter == letters[count - 1]):
                continue
            if kind == SYMBOL:
                miss = _MISSED_DIGIT if first < token < last - 1 or last - first == 1 else _MISSED_DIGIT * 3
                if forms.shapes[form] == WORD and last - first == 1:
                    miss = NEVER
            elif kind == DIGITS:
                miss = _MISSED_DIGIT if count else _MISSED_DIGIT * 3
            elif count and (letter == ord("x") or (letter == ord("s") and position == original.ends[last - 1] - 1)):
                miss = _MISSED_ENDING
            elif forms.shapes[form] == WORD and not (letter == ord("a") and count > 3):  # "gynae"
                miss = NEVER
            else:
                miss = _MISSED_LETTER if count else _MISSED_INITIAL
            letters[count], misses[count] = letter, miss
            count += 1
    return count


@compiled
def price_expansions(
    original: Tokens,
    expanded: Tokens,
    forms: Forms,
    form: int,
    letters: Integers,
    misses: Floats,
    start: int,
    prices: Floats,
    dealt: Floats,
) -> None:
    """Set `prices[n]` to the cost of the expansion that runs from token `start` to token `start + n`.

    `dealt` is working space: `dealt[0, k]` is the cost of the words so far with `k` letters dealt out.
    """
    first, last, shape, count = forms.firsts[form], forms.lasts[form], forms.shapes[form], len(letters)
    prices[:] = NEVER
    dealt[0, 0] = 0.0
    for letter in range(count):
        dealt[0, letter + 1] = dealt[0, letter] + misses[letter]
    has_number = np.count_nonzero(original.kinds[first:last] == DIGITS) > 0
    if shape >= SHORTHAND and not has_number:
        dealt[0, count] = min(dealt[0, count], _OPAQUE)
    fingerprint, written, copied, brackets, surcharge = forms.spellings[form], 0, 0, 0, _PAIR
    if has_number and (_touches_number(original, first, first - 1) or _touches_number(original, last - 1, last)):
        surcharge += _COPIED_EDGE * 2  # "G2P1" is two short forms and two counts
    readable = shape != LISTED_ONLY and expanded.kinds[start] != SYMBOL
    for token in range(start, start + len(prices)):
        key, kind = expanded.keys[token], expanded.kinds[token]
        if token > start and _breaks_before(expanded, token):
            readable = False
        if not readable and len(forms.listed) == 0:
            return
        price = NEVER
        is_copy = _among(key, original.keys[first:last])
        copied += is_copy
        if kind == SYMBOL:
            symbol = key & INITIAL_MASK
            brackets += (symbol == ord("(")) - (symbol == ord(")"))
            readable = readable and brackets >= 0 and _among(symbol, _INNER_PUNCTUATION)
            surcharge += _COPIED_TOKEN * 2 if is_copy else _SPARE_COMMA if symbol == ord(",") else _SPARE_LINK / 2
            if symbol == ord(")"):
                price = dealt[0, count]
        elif readable:
            written += expanded.ends[token] - expanded.starts[token]
            surcharge += _COPIED_TOKEN * (is_copy and kind == LETTERS)
            surcharge += _COPIED_EDGE * (token == start and key == original.keys[first] and kind == DIGITS)
            price = _deal(expanded, token, token == start, shape == WORD, letters, misses, dealt)
            if key == original.keys[last - 1] and kind == DIGITS:
                names_one = shape == LABEL and token > start + 1  # "heart sound 1", but not "day 1"
                price += -_INNER_LETTER if names_one else _COPIED_EDGE
        if copied >= last - first:  # the form is still there, whole
            repeats_label = shape == LABEL and token - start == last - first and is_copy
            if not repeats_label or expanded.kinds[start] != LETTERS or _among(expanded.keys[start], _LEADING):
                price = NEVER
            price += _LABEL_REPEATED - _COPIED_TOKEN * 2 - _COPIED_EDGE * (kind == DIGITS)
        if readable and brackets == 0 and written > count:
            prices[token - start] = max(0.0, price + surcharge)
        fingerprint = extend_fingerprint(fingerprint, key)
        place = np.searchsorted(forms.listed, fingerprint)
        if place < len(forms.listed) and forms.listed[place] == fingerprint:
            prices[token - start] = LISTED_TOKEN * max(1, np.count_nonzero(original.kinds[first:last] != SYMBOL))


@compiled
def _touches_number(tokens: Tokens, token: int, neighbour: int) -> bool:
    if not 0 <= neighbour < len(tokens.kinds) or tokens.kinds[neighbour] != DIGITS:
        return False
    return bool(tokens.ends[min(token, neighbour)] == tokens.starts[max(token, neighbour)])


@compiled
def _breaks_before(tokens: Tokens, token: int) -> bool:
    """Whether a line or a sentence ends just before the token."""
    for position in range(tokens.ends[token - 1], tokens.starts[token]):
        if tokens.characters[position] == ord("\n") or tokens.characters[position] == ord("\r"):
            return True
    after_word = token > 1 and tokens.ends[token - 2] - tokens.starts[token - 2] > 2
    return bool(after_word and tokens.keys[token - 1] & INITIAL_MASK == ord("."))


@compiled
def _deal(
    expanded: Tokens, token: int, opens: bool, strict: bool, letters: Integers, misses: Floats, dealt: Floats
) -> float:
    """Take one more word into `dealt[0]`, and return the cost of an expansion that ends with it."""
    key, count = expanded.keys[token], len(letters)
    begin, end = expanded.starts[token], expanded.ends[token]
    leans_forward = _among(key, _LEADING)
    spare = _SPARE_LINK if leans_forward or end - begin == 1 else _SPARE_WORD
    if expanded.kinds[token] == DIGITS:
        spare = _SPARE_NUMBER
    for letter in range(count):  # "C1" is the first cervical vertebra: a number may come out of turn
        if letters[letter] <= ord("9") and (
            _stands_for(letters[letter], key) or (end - begin == 1 and letters[letter] == key & INITIAL_MASK)
        ):
            spare = _INNER_LETTER - _MISSED_DIGIT if opens or expanded.kinds[token] == DIGITS else 0.0
    if opens and _among(key, _BINDING):
        spare += _LOOSE_END
    elif opens and not leans_forward:
        spare += _LATE_START

    dealt[1, : count + 1] = NEVER
    for taken in range(count):
        cost, position = dealt[0, taken], begin
        if cost >= NEVER:
            continue
        if letters[taken] != expanded.characters[begin] and _stands_for(letters[taken], key):
            dealt[1, taken + 1] = min(dealt[1, taken + 1], cost)
            continue
        for letter in range(taken, count):
            found = position
            while found < end and expanded.characters[found] != letters[letter]:
                found += 1
            if letter == taken and found > begin:
                if found == end or leans_forward or (strict and taken == 0):
                    break
                cost += spare + _INNER_START
            elif found == end:
                cost += misses[letter]
            elif letter > taken:
                cost += _INNER_LETTER
            if found < end:
                position = found + 1
            dealt[1, letter + 1] = min(dealt[1, letter + 1], cost)

    for letter in range(count):
        dealt[1, letter + 1] = min(dealt[1, letter + 1], dealt[1, letter] + misses[letter])
    ending = min(dealt[1, count], dealt[0, count] + spare + (_LOOSE_END if leans_forward else 0.0))
    for letter in range(count + 1):
        dealt[0, letter] = min(dealt[1, letter], dealt[0, letter] + spare)
    return float(ending)
