"""Cutting a stream of notes into the groups that are expanded together."""

from collections.abc import Iterable, Iterator

GROUP_CHARACTERS = 100_000
_LEAST_WEIGHT = 50  # so that a stream of empty notes is also cut


def group_notes(texts: Iterable[str]) -> Iterator[list[str]]:
    """Consecutive groups. Starting again at any group's first note gives the same groups from there on."""
    group: list[str] = []
    weight = 0
    for text in texts:
        group.append(text)
        weight += max(len(text), _LEAST_WEIGHT)
        if weight >= GROUP_CHARACTERS:
            yield group
            group, weight = [], 0
    if group:
        yield group
