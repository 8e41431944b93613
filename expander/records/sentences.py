"""Whether a place in a note starts or ends a sentence."""

import re

_REACH = 40
_OPENERS = " \t\xa0\"'“‘([*•-–\ufeff"
_INNER_STOP = re.compile(r"\b(?:(?i:[a-z]\.[a-z]|approx|vs|q|lt|rt|poss)|Dr|Mrs?|Ms|St)\.$")
# A capital after "p.o." opens a sentence, unless it is more of the same order: "p.o. BID".
_NEXT_SENTENCE = re.compile(
    r"""["'”’)\]]*(?:[^\S\r\n]*(?:\Z|[\r\n])|\s+(?:\d{1,2}[.)]\s|"""
    r"""(?!(?:[BTQ]\.?I\.?D|P\.?R\.?N|Q\.?[\dADHOP]\S{0,4}|DAILY|P\.?O)\b)["'“‘(]?[A-Z]))"""
)


def starts_sentence(text: str, position: int) -> bool:
    """Whether only a line's start or a sentence's end comes before `position`.

    >>> starts_sentence("Well. Pt left", 6), starts_sentence("5 mg p.o. BID", 10)
    (True, False)
    """
    before = text[max(0, position - _REACH) : position]
    stripped = before.rstrip(_OPENERS)
    if not stripped or stripped[-1] in "\r\n":
        return True
    closed = stripped.rstrip("”’)]")
    return closed.endswith((".", "!", "?")) and stripped != before and not _INNER_STOP.search(closed)


def ends_sentence(text: str, position: int) -> bool:
    """Whether the dot just before `position` is also a full stop.

    >>> ends_sentence("Take b.i.d. Call us.", 11), ends_sentence("b.i.d. for pain", 6)
    (True, False)
    """
    return _NEXT_SENTENCE.match(text, position) is not None
