"""Write out the shorthand in clinical notes, and change nothing else."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from expander.errors import InputError
    from expander.inference.expander import Expander
    from expander.records.note import ExpandedNote

__all__ = ["ExpandedNote", "Expander", "InputError"]
# Imported on first use, so that a Beam worker or `--help` does not wait for JAX.
_HOMES = {"ExpandedNote": "records.note", "Expander": "inference.expander", "InputError": "errors"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'expander' has no attribute {name!r}")
    return getattr(import_module(f"expander.{_HOMES[name]}"), name)
