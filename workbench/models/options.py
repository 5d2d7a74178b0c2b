"""How a run goes about its calls. Nothing here changes a reply."""

import math
from dataclasses import dataclass
from typing import TypedDict

from workbench.core.errors import WorkbenchError

MAX_CONCURRENCY = 2048


@dataclass(frozen=True, slots=True)
class RunOptions:
    concurrency: int = 16  # the most calls in flight, across all workers
    max_cost: float | None = None  # dollars
    input_price: float | None = None  # dollars a million tokens, in place of the list price
    output_price: float | None = None
    retry: bool = False  # ask again where the stored reply held no verdict
    timeout: float = 180.0  # seconds for one attempt
    scheduler: str | None = None  # a Dask scheduler's address

    def __post_init__(self) -> None:
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise WorkbenchError(f"Concurrency must be from 1 to {MAX_CONCURRENCY:,}.")
        if not 0 < self.timeout < math.inf:
            raise WorkbenchError("The time-out must be a number of seconds above 0.")
        amounts = (self.max_cost, self.input_price, self.output_price)
        if not all(amount is None or 0 <= amount < math.inf for amount in amounts):
            raise WorkbenchError("The spending cap and prices must be dollar amounts of 0 or more.")
        if (self.input_price is None) != (self.output_price is None):
            raise WorkbenchError("State both the input price and the output price, or neither.")


class RunKeywords(TypedDict, total=False):
    """The fields of RunOptions, as the keywords of a function that calls a model."""

    concurrency: int
    max_cost: float | None
    input_price: float | None
    output_price: float | None
    retry: bool
    timeout: float
    scheduler: str | None
