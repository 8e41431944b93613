"""The scores of `expander evaluate`, in the form that seqio asks for."""

from collections.abc import Sequence

import msgspec

from alignment import extract_pairs_many
from expander.evaluation.judging import judge
from expander.evaluation.metrics import RATIOS, Counts, metric
from expander.evaluation.records import GoldNote
from expander.records.note import Expansion, Note


def expansion_scores(targets: Sequence[str], predictions: Sequence[str]) -> dict[str, float]:
    """Score rewritten texts against labelled notes, each a `Note` as JSON. An undefined score is left out."""
    notes = [msgspec.json.decode(target, type=Note) for target in targets]
    found = extract_pairs_many([note.text for note in notes], predictions)
    counts = Counts.of(
        judgement
        for note, pairs in zip(notes, found, strict=True)
        for judgement in judge(GoldNote("", note), Note(note.text, tuple(Expansion(*pair) for pair in pairs)))
    )
    return {name: value for name in RATIOS if (value := metric(name, counts)) is not None}
