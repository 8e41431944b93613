"""How notes are expanded."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from expander.errors import InputError

MAX_BEAMS = 16
MAX_ROUNDS = 100
MAX_WORKERS = 256


class Method(StrEnum):
    STANDARD = "standard"
    ITERATIVE = "iterative"
    ELICITIVE = "elicitive"


@dataclass(frozen=True)
class Settings:
    min_confidence: float = 0.8
    method: Method = Method.ELICITIVE
    rewrite: bool = False
    beams: int = 4
    threshold: float = -0.22  # ln 0.8: what would otherwise stay uncertain is asked again
    """The log-likelihood that elicitive inference asks of an output before feeding it back in."""
    rounds: int = 2

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"the minimum confidence must be from 0 to 1, not {self.min_confidence}")
        if not 1 <= self.beams <= MAX_BEAMS:
            raise InputError(f"beams must be from 1 to {MAX_BEAMS}, not {self.beams}")
        if not -math.inf <= self.threshold <= 0:
            raise InputError(f"the threshold is a log-likelihood, so at most 0, not {self.threshold}")
        if not 1 <= self.rounds <= MAX_ROUNDS:
            raise InputError(f"rounds must be from 1 to {MAX_ROUNDS}, not {self.rounds}")

    def __str__(self) -> str:
        return (
            f"format:{'rewrite' if self.rewrite else 'marked'}|method:{self.method}|beams:{self.beams}"
            f"|threshold:{self.threshold:g}|rounds:{self.rounds}|min-confidence:{self.min_confidence:g}"
        )


_REWRITE_DEFAULTS = Settings(min_confidence=0.5, rewrite=True, beams=2, threshold=-2.0, rounds=4)


def choose_settings(*, rewrite: bool, method: str | None, **numbers: Any) -> Settings:
    """The format's defaults, under every option that is not None."""
    try:
        chosen = Method(method or Method.ELICITIVE)
    except ValueError:
        raise InputError(f"the method must be one of {', '.join(Method)}, not {method!r}") from None
    given = {name: value for name, value in numbers.items() if value is not None}
    settings = replace(_REWRITE_DEFAULTS if rewrite else Settings(), method=chosen, **given)
    return replace(settings, rounds=1) if chosen is Method.STANDARD else settings
