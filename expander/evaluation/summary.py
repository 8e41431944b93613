"""An evaluation as plain text or JSON, and the wording that it shares with the HTML report."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from expander.evaluation.comparison import Difference
from expander.evaluation.metrics import Interval
from expander.evaluation.result import Evaluation, Group, SiteError

METRICS = {
    "total_accuracy": ("Total accuracy", "Of all labelled abbreviations, those written out correctly."),
    "wrong_rate": ("Wrong rate", "Of all expansions made, those with a wrong meaning or of ordinary text."),
    "detection_recall": ("Detection recall", "Of all labelled abbreviations, those that were expanded."),
    "detection_precision": ("Detection precision", "Of all expansions made, those of real abbreviations."),
    "detection_f1": ("Detection F1", "Recall and precision in one figure."),
    "expansion_accuracy": ("Expansion accuracy", "Of the abbreviations expanded, those that were correct."),
    "strict_total_accuracy": ("Strict total accuracy", "Accepting only each label's first wording."),
    "strict_expansion_accuracy": ("Strict expansion accuracy", "Accepting only each label's first wording."),
    "mean_sense_accuracy": (
        "Mean over senses",
        "Total accuracy when rare meanings weigh as much as common ones.",
    ),
    "site_accuracy": ("Site accuracy", 'Total accuracy, also counting labels that say "leave it".'),
}
"""Each score's name and its meaning in plain words."""
SHOWN_FLOORS = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def percent(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.1%}"


def percent_range(interval: Interval | None) -> str:
    return "undefined" if interval is None else f"{interval[0] * 100:.1f} to {interval[1]:.1%}"


def verdict(change: Difference) -> str:
    """
    >>> verdict(Difference(-0.021, 0.003, significantly_worse=True))
    '-2.1 points, p = 0.003: significantly worse'
    """
    if change.difference is None or change.p_value is None:
        return "undefined"
    chance = "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.3f}"
    reading = "no significant difference"
    if change.significantly_better or change.significantly_worse:
        reading = "significantly better" if change.significantly_better else "significantly worse"
    return f"{change.difference * 100:+.1f} points, {chance}: {reading}"


def gate_failures(result: Evaluation, min_accuracy: float | None, max_wrong_rate: float | None) -> list[str]:
    """Why a release should stop. A score that is undefined meets no limit."""
    failures = []
    if min_accuracy is not None and (result.total_accuracy is None or result.total_accuracy < min_accuracy):
        failures.append(f"total accuracy is {percent(result.total_accuracy)}; it must be at least {min_accuracy:.1%}")
    if max_wrong_rate is not None and (result.wrong_rate is None or result.wrong_rate > max_wrong_rate):
        failures.append(f"the wrong rate is {percent(result.wrong_rate)}; it may be at most {max_wrong_rate:.1%}")
    if result.comparison and result.comparison.regressed:
        failures.append(f"significantly worse than {result.comparison.signature}")
    return failures


def as_json(result: Evaluation, *, with_errors: bool = False) -> str:
    """Without `with_errors`, it holds no note text beyond the abbreviations, so it can be logged."""
    return msgspec.json.format(msgspec.json.encode(result if with_errors else _without_context(result))).decode()


def _without_context(result: Evaluation) -> Evaluation:
    def bare(errors: Sequence[SiteError]) -> tuple[SiteError, ...]:
        return tuple(replace(error, before="", after="") for error in errors)

    comparison = result.comparison
    if comparison:
        comparison = replace(comparison, fixed=bare(comparison.fixed), broken=bare(comparison.broken))
    return replace(result, errors=bare(result.errors), comparison=comparison)


def as_text(result: Evaluation, *, with_errors: bool = False) -> str:
    """Note text appears only `with_errors`, because a terminal's output often ends up in a log."""
    return "\n".join(_lines(result, with_errors))


def _lines(result: Evaluation, with_errors: bool) -> Iterator[str]:
    notes, abbreviations = result.counts["notes"], result.counts["abbreviations"]
    yield f"Gold:   {result.gold}, {notes:,} notes, {abbreviations:,} abbreviations"
    yield f"System: {result.signature}"
    yield ", ".join(f"{result.counts[name]:,} {name}" for name in ("right", "wrong", "missed", "spurious"))
    others = {"Other run": result.comparison, "Second labels": result.agreement}
    others = {title: scores for title, scores in others.items() if scores is not None}
    yield from _table(
        ["", "Score", "95% interval", *others],
        [
            [title, percent(getattr(result, name)), percent_range(result.intervals[name])]
            + [percent(getattr(scores, name)) for scores in others.values()]
            for name, (title, _) in METRICS.items()
        ],
    )
    if len(result.by_source) > 1:
        yield from _group_table(result.by_source)
    if result.confidence:
        yield from _table(
            ["Floor", "Coverage", "Total accuracy", "Wrong rate", "Notes unflagged", "of them wrong"],
            [
                [f"{point.floor:g}"]
                + [percent(value) for value in (point.coverage, point.total_accuracy, point.wrong_rate)]
                + [percent(point.unflagged_notes), percent(point.unflagged_with_wrong)]
                for point in result.confidence.curve
                if point.floor in SHOWN_FLOORS
            ],
        )
        yield f"Expected calibration error: {percent(result.confidence.expected_calibration_error)}"
    if result.agreement:
        yield f"\nTotal accuracy is {percent(result.agreement.share_of_agreement)} of the second labelling's."
    if comparison := result.comparison:
        yield f"\nAgainst {comparison.signature}"
        yield f"{len(comparison.fixed):,} fixed, {len(comparison.broken):,} broken"
        yield from (f"{METRICS[name][0]}: {verdict(each)}" for name, each in comparison.differences.items())
    if with_errors:
        if comparison:
            yield from _error_list("Fixed", comparison.fixed)
            yield from _error_list("Broken", comparison.broken)
        yield from _error_list("Errors", result.errors)
    yield from (f"\n{caveat}" for caveat in result.caveats)


def _group_table(groups: Sequence[Group]) -> Iterator[str]:
    return _table(
        ["Source", "Abbreviations", "Total accuracy", "Wrong rate"],
        [
            [
                _printable(each.name),
                f"{each.abbreviations:,}",
                percent(each.total_accuracy),
                percent(each.wrong_rate),
            ]
            for each in groups
        ],
    )


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    yield ""
    for name, *cells in (header, *rows):
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _error_list(title: str, errors: Sequence[SiteError]) -> Iterator[str]:
    yield f"\n{title} ({len(errors):,})"
    for error in errors:
        did = error.written or "left"
        if error.confidence is not None:
            did += f" {error.confidence:.2f}"
        if error.flagged:
            readings = (f"{each.expansion} {each.confidence:.2f}" for each in error.candidates[:3])
            did = f"uncertain ({', '.join(readings)})"
        expected = error.expected or "leave"
        yield _printable(
            f"{error.outcome:<8} {error.id}  {error.abbreviation} -> {did}; label: {expected}"
            f"  | {error.before[-40:]}[{error.abbreviation}]{error.after[:40]}"
        )


def _printable(line: str) -> str:
    """A note's line breaks and escape codes must not act on the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
