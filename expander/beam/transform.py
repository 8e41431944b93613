"""The expander as a Beam transform, on `RunInference`, which loads it once in each worker process."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from expander.dictionary.loading import load_dictionary
from expander.errors import require_extra
from expander.records.note import ExpandedNote

require_extra("beam", "apache_beam")

import apache_beam as beam  # noqa: E402
from apache_beam.ml.inference.base import KeyedModelHandler, ModelHandler, RunInference  # noqa: E402

if TYPE_CHECKING:
    from expander import Expander

_CHARACTERS_A_BATCH = 200_000


class ExpanderHandler(ModelHandler[str, ExpandedNote, "Expander"]):
    """For `RunInference`: texts in, results out. It takes `Expander`'s arguments, and loads it on the worker."""

    def __init__(self, model: str | None = None, **settings: Any) -> None:
        super().__init__(
            min_batch_size=_CHARACTERS_A_BATCH, max_batch_size=_CHARACTERS_A_BATCH, element_size_fn=_weight
        )
        if isinstance(settings.get("dictionary"), str | Path):  # read here, so workers need not have the file
            settings["dictionary"] = load_dictionary(settings["dictionary"])
        self._model = model
        self._settings = settings

    def load_model(self) -> "Expander":
        from expander import Expander

        return Expander(self._model, **self._settings)

    def run_inference(
        self, batch: Sequence[str], model: "Expander", inference_args: dict[str, Any] | None = None
    ) -> list[ExpandedNote]:
        return list(model.expand_many(batch))

    def get_num_bytes(self, batch: Sequence[str]) -> int:
        return sum(map(len, batch))


def _weight(element: str | tuple[object, str]) -> int:
    """Characters, with a floor so that a batch of empty notes fills too. A keyed handler passes pairs."""
    return 20 + len(element if isinstance(element, str) else element[1])


class ExpandNotes(beam.PTransform[Any, Any]):
    """(key, text) pairs to (key, `ExpandedNote`) pairs. It takes `Expander`'s arguments."""

    def __init__(self, model: str | None = None, **settings: Any) -> None:
        super().__init__()
        self._handler = ExpanderHandler(model, **settings)

    def expand(self, notes: Any) -> Any:
        return notes | RunInference(KeyedModelHandler(self._handler))
