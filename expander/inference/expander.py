"""The library's front door."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from expander.dictionary.loading import load_dictionary
from expander.dictionary.senses import Dictionary
from expander.errors import InputError
from expander.inference.groups import group_notes
from expander.inference.marked import MarkedFormat
from expander.inference.marking import Marker
from expander.inference.runtime import Runtime
from expander.inference.settings import MAX_WORKERS, choose_settings
from expander.inference.spreading import ExpandGroup, expand_groups
from expander.inference.verdicts import conclude
from expander.records.note import MAX_NOTE_CHARACTERS, ExpandedNote
from expander.t5.model import Format, load_model


class Expander:
    """Writes out the shorthand in notes. Make one and keep it; several threads may share it.

    >>> print(Expander().expand("pt referred to pt for lbp"))
    patient referred to physical therapy for low back pain

    The options are those of `expander expand`, and None is the default for the format. `float32` turns off the
    int8 or bfloat16 products that are otherwise used on hardware where they are faster.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        dictionary: str | Path | Dictionary | None = None,
        min_confidence: float | None = None,
        method: str | None = None,
        rewrite: bool = False,
        beams: int | None = None,
        threshold: float | None = None,
        rounds: int | None = None,
        float32: bool = False,
    ) -> None:
        self.settings = choose_settings(
            rewrite=rewrite,
            method=method,
            min_confidence=min_confidence,
            beams=beams,
            threshold=threshold,
            rounds=rounds,
        )
        self.dictionary = dictionary if isinstance(dictionary, Dictionary) else load_dictionary(dictionary)
        self.model = load_model(model)
        wanted = Format.REWRITE if rewrite else Format.MARKED
        if wanted not in self.model.formats:
            advice = "leave out --rewrite" if rewrite else "use --rewrite"
            raise InputError(f"{self.model.name}: this model was not trained on the {wanted} format; {advice}")
        self._options = {"model": model, "dictionary": self.dictionary, "float32": float32, **asdict(self.settings)}
        self._runtime = Runtime(self.model, float32=float32)
        parts = self._runtime, Marker(self.model.vocabulary), self.dictionary, self.settings
        if rewrite:
            from expander.inference.rewriting import RewriteFormat  # Numba is slow to import

            self._judge = RewriteFormat(*parts).judge
        else:
            self._judge = MarkedFormat(*parts).judge

    @cached_property
    def signature(self) -> str:
        """Everything that decides the result."""
        return (
            f"model:{Path(self.model.name).name}@{self.model.digest}|dictionary:{self.dictionary.digest}"
            f"|{self.settings}|products:{self._runtime.products}"
        )

    def expand(self, text: str) -> ExpandedNote:
        return self._expand_group([_checked(text, "the note")])[0]

    def expand_many(self, texts: Iterable[str], *, workers: int | None = 1) -> Iterator[ExpandedNote]:
        """Expand notes in order, reading only a little ahead. Much faster than one `expand` a note.

        A long run is spread over `workers` processes, or with None over as many as suit the machine. They import
        the main script, which must then keep its own work under `if __name__ == "__main__"`.
        """
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}")
        if isinstance(texts, str):
            raise InputError("expand_many takes several notes; for one, use expand")
        checked = (_checked(text, f"note {number}") for number, text in enumerate(texts, 1))
        workers = workers or self._runtime.useful_processes()
        load = partial(_load_twin, self._options, self.signature if workers > 1 else "")
        groups = expand_groups(group_notes(checked), self._expand_group, load, workers)
        return (note for group in groups for note in group)

    def _expand_group(self, texts: list[str]) -> list[ExpandedNote]:
        floor = self.settings.min_confidence
        return [conclude(text, verdicts, floor) for text, verdicts in zip(texts, self._judge(texts), strict=True)]


def _load_twin(options: dict[str, Any], signature: str) -> ExpandGroup:
    twin = Expander(**options)
    if twin.signature != signature:
        raise InputError(f"{twin.model.name} has changed since the run began")
    return twin._expand_group


def _checked(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise InputError(f'{name} is a {type(text).__name__}, not a string; replace missing values with ""')
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"{name} has {len(text):,} characters, and the limit is {MAX_NOTE_CHARACTERS:,}")
    return text
