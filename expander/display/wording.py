"""Confidences and candidates in words."""

from expander.records.note import ExpandedNote, Uncertain


def percent(confidence: float | None) -> str:
    """A confidence that never rounds to certainty.

    >>> percent(0.874), percent(0.9999), percent(0.001)
    ('87%', 'over 99%', 'under 1%')
    """
    if confidence is None:
        return "unknown"
    if confidence > 0.99:
        return "over 99%"
    return "under 1%" if confidence < 0.01 else f"{confidence:.0%}"


def list_readings(site: Uncertain) -> list[tuple[str, str]]:
    """Each candidate's wording and confidence."""
    return [(each.expansion, percent(each.confidence)) for each in site.candidates]


def describe_readings(site: Uncertain) -> str:
    readings = (f"{wording} ({confidence})" for wording, confidence in list_readings(site))
    return " or ".join(readings) or "no known meaning fits"


def describe_expansions(note: ExpandedNote) -> str:
    return "; ".join(f"{s.abbreviation} = {s.expansion} ({percent(s.confidence)})" for s in note.expansions)


def describe_uncertain(note: ExpandedNote) -> str:
    return "; ".join(f"{site.abbreviation}: {describe_readings(site)}" for site in note.uncertain)
