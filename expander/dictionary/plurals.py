"""The plural of an expansion."""

import re

_HEAD = re.compile(r"(.*?)([A-Za-z]+)((?: (?:of|in|for|per|with|to|on|at|by) .*)?)")
_IRREGULAR = {
    "atrium": "atria",
    "bacillus": "bacilli",
    "bacterium": "bacteria",
    "calculus": "calculi",
    "child": "children",
    "criterion": "criteria",
    "embolus": "emboli",
    "foot": "feet",
    "ganglion": "ganglia",
    "man": "men",
    "nucleus": "nuclei",
    "thrombus": "thrombi",
    "tooth": "teeth",
    "vertebra": "vertebrae",
    "woman": "women",
}


def pluralize(phrase: str) -> str:
    """Put the head noun in the plural.

    >>> [pluralize(p) for p in ("lower extremity", "range of motion", "deep vein thrombosis", "hours")]
    ['lower extremities', 'ranges of motion', 'deep vein thromboses', 'hours']
    """
    match = _HEAD.fullmatch(phrase)
    if match is None:
        return phrase
    before, head, after = match.groups()
    if head in _IRREGULAR:
        head = _IRREGULAR[head]
    elif head.endswith("sis"):
        head = head[:-2] + "es"
    elif head.endswith(("ss", "us", "x", "ch", "sh")):
        head += "es"
    elif re.search("[^aeiou]y$", head):
        head = head[:-1] + "ies"
    elif not head.endswith("s"):
        head += "s"
    return before + head + after
