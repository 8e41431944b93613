"""Shorthand with a number inside it, whose meaning follows from its shape."""

import re
from collections.abc import Iterator

_PERIODS = {"7": "day", "52": "week", "12": "month"}
_COUNT = r"(?P<count>[1-9]\d?)"
# "3/7" is three days in Britain and a date in America, so it needs a word beside it that fits only the first.
_PATTERN = re.compile(
    r"(?=[Gg\d])(?<![\w/.-])"
    r"(?:[Gg](?P<gravida>\d\d?) ?[Pp](?P<para>\d\d?)(?![\w/+-])"
    rf"|(?<!DOB )(?<!DOB: )(?<!born )(?P<cue>(?<=\bpast ))?{_COUNT}/(?P<period>52|7|12)(?![\w/]|[.:-]\d)"
    r"(?(cue)|(?:(?<=52)|(?= ago\b))))"
)


def read_patterns(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and expansion of each.

    >>> [expansion for *_, expansion in read_patterns("G2P1, cough 1/52, seen 3/7, worse 3/7 ago")]
    ['gravida 2 para 1', '1 week', '3 days']
    """
    for match in _PATTERN.finditer(text):
        if match["gravida"]:
            yield *match.span(), f"gravida {match['gravida']} para {match['para']}"
        elif int(match["count"]) <= 12:  # "90/52" is a blood pressure
            yield *match.span(), f"{match['count']} {_PERIODS[match['period']]}{'s' * (match['count'] != '1')}"
