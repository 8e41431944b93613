"""The one result from which text, JSON and HTML are made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from expander.evaluation.comparison import Difference, new_errors, paired_test
from expander.evaluation.confidence import Confidence, assess_confidence
from expander.evaluation.judging import Judgement, Outcome, judge
from expander.evaluation.metrics import Counts, Scores, fold_abbreviation, fraction, metric, score
from expander.evaluation.records import Gold, GoldNote, Run
from expander.records.note import Candidate

FORMAT_VERSION = 1
CONTEXT_CHARACTERS = 80


class SiteError(Struct, frozen=True):
    """An error in its context."""

    id: str
    source: str
    outcome: Outcome
    start: int
    end: int
    before: str
    abbreviation: str
    after: str
    expected: str
    written: str
    confidence: float | None
    flagged: bool
    """The system marked the site as uncertain."""
    candidates: tuple[Candidate, ...]


class Group(Struct, frozen=True):
    """The sites of one source, or of one abbreviation."""

    name: str
    abbreviations: int
    right: int
    wrong: int
    missed: int
    spurious: int
    total_accuracy: float | None
    wrong_rate: float | None

    @property
    def errors(self) -> int:
        return self.wrong + self.missed + self.spurious


class Agreement(Scores, frozen=True, kw_only=True):
    """A second labelling's scores against the gold: about the most that a system can reach."""

    signature: str
    share_of_agreement: float | None
    """The system's total accuracy over the second labelling's."""


class Comparison(Scores, frozen=True, kw_only=True):
    """The other run's scores, and how this run differs from it."""

    signature: str
    differences: dict[str, Difference]
    fixed: tuple[SiteError, ...]
    """The other run's errors that this run does not make."""
    broken: tuple[SiteError, ...]

    @property
    def regressed(self) -> bool:
        return any(each.significantly_worse for each in self.differences.values())


class Evaluation(Scores, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    gold: str
    signature: str
    caveats: tuple[str, ...]
    agreement: Agreement | None
    comparison: Comparison | None
    confidence: Confidence | None
    by_source: tuple[Group, ...]
    by_abbreviation: tuple[Group, ...]
    errors: tuple[SiteError, ...]


def evaluate(gold: Gold, run: Run, *, against: Run | None = None, second_labels: Run | None = None) -> Evaluation:
    """Score a run, and set it beside another run, a second labelling, or both."""
    judged = _judge_run(gold, run)
    scores = score(judged)
    agreement = None
    if second_labels is not None:
        ceiling = score(_judge_run(gold, second_labels))
        share = fraction(scores.total_accuracy or 0, ceiling.total_accuracy or 0)
        agreement = Agreement(**asdict(ceiling), signature=second_labels.signature, share_of_agreement=share)
    by_abbreviation = _groups(gold, judged, lambda _, each: fold_abbreviation(each.abbreviation))
    return Evaluation(
        **asdict(scores),
        gold=gold.name,
        signature=run.signature,
        caveats=tuple(_caveats(gold, run)),
        agreement=agreement,
        comparison=None if against is None else _compare(gold, run, judged, against),
        confidence=assess_confidence(gold.notes, run.notes, judged),
        by_source=tuple(_groups(gold, judged, lambda note, _: note.source)),
        by_abbreviation=tuple(sorted(by_abbreviation, key=lambda group: (-group.errors, -group.abbreviations))),
        errors=_in_context(gold, run, judged),
    )


def _judge_run(gold: Gold, run: Run) -> list[list[Judgement]]:
    return [judge(*pair) for pair in zip(gold.notes, run.notes, strict=True)]


def _compare(gold: Gold, run: Run, judged: Sequence[Sequence[Judgement]], against: Run) -> Comparison:
    other = _judge_run(gold, against)
    return Comparison(
        **asdict(score(other)),
        signature=against.signature,
        differences=paired_test(judged, other),
        fixed=_in_context(gold, against, map(new_errors, other, judged)),
        broken=_in_context(gold, run, map(new_errors, judged, other)),
    )


def _groups(
    gold: Gold, judged: Sequence[Sequence[Judgement]], name_of: Callable[[GoldNote, Judgement], str]
) -> Iterable[Group]:
    members = defaultdict(list)
    for note, judgements in zip(gold.notes, judged, strict=True):
        for judgement in judgements:
            members[name_of(note, judgement)].append(judgement)
    for name in sorted(members) if any(members) else ():
        counts = Counts.of(members[name])
        outcomes = counts.right, counts.wrong, counts.missed, counts.spurious
        rates = metric("total_accuracy", counts), metric("wrong_rate", counts)
        yield Group(name, counts.abbreviations, *outcomes, *rates)


def _in_context(gold: Gold, run: Run, judged: Iterable[Sequence[Judgement]]) -> tuple[SiteError, ...]:
    errors = []
    for note, predicted, judgements in zip(gold.notes, run.notes, judged, strict=True):
        text = note.note.text
        flagged = {site.start: site.candidates for site in predicted.uncertain}
        errors += [
            SiteError(
                note.id,
                note.source,
                each.outcome,
                each.start,
                each.end,
                text[max(0, each.start - CONTEXT_CHARACTERS) : each.start],
                each.abbreviation,
                text[each.end : each.end + CONTEXT_CHARACTERS],
                each.expected,
                each.written,
                each.confidence,
                each.start in flagged,
                flagged.get(each.start, ()),
            )
            for each in judgements
            if each.is_error
        ]
    return tuple(errors)


def _caveats(gold: Gold, run: Run) -> Iterable[str]:
    if run.is_labelling:
        yield "The predictions were read from a file of labels, so these scores are agreement between labellings."
    if gold.from_review:
        yield (
            "These labels were made by correcting a system's output. Such review flatters a system compared "
            "with blind labelling: a reviewer tends to accept a plausible answer and to overlook a miss."
        )
    if any(note.labelled_only for note in gold.notes):
        yield "Only labelled sites are scored, so precision and the wrong rate ignore all other text."
    if optional := sum(label.optional for note in gold.notes for label in note.note.expansions):
        yield f"Labels that are optional or unsure count neither way; there are {optional:,}."
