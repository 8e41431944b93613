"""What a reviewer's correction says: a meaning, or a remark on the system's answer."""

from expander.dictionary.loading import bundled_dictionary
from expander.errors import InputError
from expander.records.markup import UNSURE
from expander.records.note import LEAVE


def _phrases(listed: str) -> frozenset[str]:
    return frozenset(listed.split(", "))


_APPROVING = _phrases(
    "ok, okay, yes, y, correct, right, true, agree, agreed, approved, accept, fine, good, looks good, same, "
    "no change, ✓, ✔, ✅"
)
_LEAVING = _phrases(
    "leave, leave it, leave alone, leave it alone, leave as is, leave it as is, leave as written, "
    "not shorthand, not an abbreviation, do not expand, don't expand"
)
_DOUBTING = _phrases("unsure, not sure, unclear, unknown, uncertain, don't know, cannot tell, can't tell")
_NOT_SAYING = _phrases(
    "no, n, x, wrong, incorrect, false, disagree, reject, keep, as is, delete, remove, none, n/a, na"
)


def read_correction(place: str, abbreviation: str, expansion: str, correction: str) -> str:
    """The label's wordings, `LEAVE` or `UNSURE`. A remark that is a sense of the abbreviation is that sense.

    >>> read_correction("", "cp", "chest pain", "Right."), read_correction("", "R", "respirations", "right")
    ('chest pain', 'right')
    """
    remark = " ".join(correction.lower().replace("’", "'").strip("\"'“”.!\ufe0f ").split())
    entry = bundled_dictionary().lookup(abbreviation)
    if entry and remark in entry.expansions:
        return correction
    if remark in _LEAVING:
        return LEAVE
    if remark in _DOUBTING or set(remark) == {UNSURE}:
        return UNSURE
    if remark in _APPROVING and expansion not in ("", UNSURE):
        return expansion
    if remark in _APPROVING | _NOT_SAYING or not any(map(str.isalnum, remark)):
        raise InputError(f'{place}: the correction does not say what the letters mean; write that, "leave" or "?"')
    return correction
