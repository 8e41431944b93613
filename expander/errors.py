"""The errors that a user can act on."""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, note, model or option that cannot be used.

    The message names the place and the cause, and never quotes note text: it may end up in a log.
    """


class MissingExtraError(ImportError):
    """A feature whose optional dependencies are not installed."""


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless every top-level module is there."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f'{module} is not installed. In your clone of expander, run: pip install ".[{extra}]"'
            )


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """For commands: end with one line and status 1, not a traceback, where the user can fix the cause."""
    try:
        yield
    except (InputError, MissingExtraError) as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
