"""What a run keeps in its folder so that it can go on after being killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import msgspec
import orbax.checkpoint as ocp

from expander.errors import InputError
from expander.records.outputs import atomic_output
from expander.training.folder import RUN_FOLDER
from expander.training.learner import State
from expander.training.recipe import BUNDLED

FORMAT_VERSION = 1


class History(msgspec.Struct):
    """How far a run has come."""

    step: int = 0
    examples: int = 0
    """On the first host."""
    seconds: float = 0.0
    validation: list[dict[str, float]] = []


class Checkpoints:
    def __init__(self, manager: ocp.CheckpointManager) -> None:
        self._manager = manager

    def save(self, state: State, history: History) -> None:
        """Written in the background, and renamed into place when whole."""
        parts = {"state": ocp.args.StandardSave(state), "history": ocp.args.JsonSave(msgspec.to_builtins(history))}
        self._manager.save(history.step, args=ocp.args.Composite(**parts))

    def restore(self, fresh: State) -> tuple[State, History]:
        """The latest checkpoint, laid over the devices like `fresh`, which stands in if there is none."""
        step = self._manager.latest_step()
        if step is None:
            return fresh, History()
        parts = {"state": ocp.args.StandardRestore(fresh), "history": ocp.args.JsonRestore()}
        try:
            stored = self._manager.restore(step, args=ocp.args.Composite(**parts))
        except (ValueError, KeyError, OSError):
            folder = self._manager.directory / str(step)
            raise InputError(
                f"{folder} does not fit this network. If the run began from an earlier release's bundled model, pass "
                "that one as --model. Otherwise it is damaged; delete it to go on from the checkpoint before"
            ) from None
        return stored["state"], msgspec.convert(stored["history"], History)


@contextmanager
def open_checkpoints(output: Path, identity: dict[str, Any]) -> Iterator[Checkpoints]:
    """`identity` is all that decides the weights. Checkpoints that were made with another are refused."""
    folder = (output / RUN_FOLDER).resolve()
    options = ocp.CheckpointManagerOptions(max_to_keep=2, cleanup_tmp_directories=True)
    with ocp.CheckpointManager(folder / "checkpoints", options=options) as manager:
        record = msgspec.json.encode({"format_version": FORMAT_VERSION, **identity})
        if manager.latest_step() is not None:
            _refuse_changes(folder / "run.json", msgspec.json.decode(record))
        elif jax.process_index() == 0:
            with atomic_output(folder / "run.json") as file:
                file.write(msgspec.json.format(record))
        yield Checkpoints(manager)


def _refuse_changes(path: Path, identity: dict[str, Any]) -> None:
    try:
        earlier = msgspec.json.decode(path.read_bytes(), type=dict)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    # An upgrade may have replaced the bundled model. The weights are in the checkpoint, so any with its tokens will do.
    if earlier.get("starting model") == BUNDLED:
        del earlier["starting model"]
    # A setting that is newer than the run is not in its record.
    if changed := [name for name in identity if earlier.get(name, identity[name]) != identity[name]]:
        raise InputError(
            f"{path.parent} holds a run that differs in {', '.join(changed)}; "
            "put that back to resume it, or choose another --output"
        )
