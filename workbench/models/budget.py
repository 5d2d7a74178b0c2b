"""A run's spending, and its cap."""

from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.options import RunOptions
from workbench.models.prices import price_of

_FRAMING_TOKENS = 300  # a chat template, and the instructions that providers add for a schema


class Cap:
    """The most that a run may spend on all its models together, and how much of that is spent or held."""

    def __init__(self, dollars: float | None, calls: int | None = None) -> None:
        self.dollars, self.calls = dollars, calls
        self.committed = 0.0
        self.attempts = 0  # calls sent, whether or not they brought a reply

    @property
    def is_out_of_calls(self) -> bool:
        return self.calls is not None and self.attempts >= self.calls


class Budget:
    """Holds back the most that each call to one model could cost, so that spending never passes the cap."""

    def __init__(self, endpoint: Endpoint, options: RunOptions, cap: Cap) -> None:
        self._endpoint = endpoint
        self._price = price_of(endpoint, options)
        self.cap = cap
        self.spent = None if self._price is None else 0.0
        self._highest_cost = 0.0
        if self.cap.dollars is not None and self._price is None:
            raise WorkbenchError(
                f"The price of {endpoint.model} is unknown, so a spending cap cannot be kept. "
                "State its input and output prices, in dollars a million tokens."
            )

    def hold(self, request: Request) -> float | None:
        """Hold back the most that this call could cost, and return it. None if the cap has no room for it."""
        amount = self.most_for(request)
        is_too_dear = self.cap.dollars is not None and self.cap.committed + amount > self.cap.dollars
        if is_too_dear or self.cap.is_out_of_calls:
            return None
        self.cap.committed += amount
        self.cap.attempts += 1
        return amount

    def most_for(self, request: Request) -> float:
        """What to hold back for this call, which is nothing unless dollars are capped."""
        if self.cap.dollars is None or self._price is None:
            return 0.0
        # No token is shorter than a byte.
        most_input = len(request.prompt.encode()) + len(str(request.schema)) + _FRAMING_TOKENS
        longest = Reply("", "", input_tokens=most_input, output_tokens=self._endpoint.max_tokens)
        all_written_to_cache = replace(longest, cache_write_tokens=most_input)
        return max(self._price(longest), self._price(all_written_to_cache), self._highest_cost)

    def release(self, held: float) -> None:
        self.cap.committed -= held

    def settle(self, held: float, reply: Reply) -> float | None:
        """Charge the reply's cost, and return it. If the server counted no tokens, None: the hold stays."""
        if self._price is None or not (reply.input_tokens or reply.cause):
            self.spent = None
            return None
        cost = self._price(reply)
        self.cap.committed += cost - held
        self._highest_cost = max(self._highest_cost, cost)
        if self.spent is not None:
            self.spent += cost
        return cost
