"""Standard, iterative and elicitive inference: one loop for both formats."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from expander.inference.batching import Query
from expander.inference.decoding import Plan, run_searches
from expander.inference.runtime import Runtime


class Draft(Protocol):
    """A text on its way to being expanded."""

    def queries(self) -> Iterator[Query]:
        """What to ask the model about the text as it now stands."""

    def revise(self) -> bool:
        """Write in the answers that the method accepts, and say whether that calls for another round."""


def refine(drafts: Sequence[Draft], runtime: Runtime, plan: Plan, rounds: int) -> None:
    """Search, take the accepted outputs, and feed them back in until nothing changes."""
    for _ in range(rounds):
        run_searches((query for draft in drafts for query in draft.queries()), runtime, plan)
        drafts = [draft for draft in drafts if draft.revise()]
