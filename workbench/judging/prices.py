"""What calls cost, in dollars. An unknown price is None, never 0."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import mul
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.judging.calls import Endpoint, Reply, Request
from workbench.judging.options import RunOptions

Price = Callable[[Reply], float]  # of the tokens that a reply counts
_BYTES_A_TOKEN = 4
_FRAMING_TOKENS = 300  # a chat template, and the instructions that providers add for a schema
CRITIQUE_BYTES = 600


def price_of(endpoint: Endpoint, options: RunOptions) -> Price | None:
    """The stated price, else the list price of the host, else that of the model's maker."""
    input_price, output_price = options.input_price, options.output_price
    if input_price is not None and output_price is not None:
        return lambda used: (used.input_tokens * input_price + used.output_tokens * output_price) / 1e6
    if endpoint.provider == "hf":
        return lambda _: 0.0
    from genai_prices import Usage, calc_price

    sellers: list[dict[str, Any]] = [{"provider_api_url": endpoint.base_url}] if endpoint.base_url else []
    for seller in (*sellers, {"provider_id": endpoint.provider}):
        with suppress(LookupError):
            return _list_price(calc_price(Usage(input_tokens=1), endpoint.model_id, **seller).model_price)
    return None


def likely_use(endpoint: Endpoint, request: Request, reply_bytes: int = CRITIQUE_BYTES) -> Reply:
    """A guess at a call's tokens, for estimates."""
    output = min(endpoint.max_tokens, reply_bytes // _BYTES_A_TOKEN)
    return Reply("", "", input_tokens=len(request.prompt.encode()) // _BYTES_A_TOKEN, output_tokens=output)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


class Budget:
    """Holds back the most that each call in flight could cost, so that spending never passes the cap."""

    def __init__(self, endpoint: Endpoint, options: RunOptions) -> None:
        self._endpoint = endpoint
        self._price = price_of(endpoint, options)
        self.cap = options.max_cost
        self.spent = None if self._price is None else 0.0
        self._committed = 0.0
        self._dearest = 0.0
        if self.cap is not None and self._price is None:
            raise WorkbenchError(
                f"The price of {endpoint.model} is unknown, so a spending cap cannot be kept. "
                "State its input and output prices, in dollars a million tokens."
            )

    def hold(self, request: Request) -> float | None:
        """The amount held back for this call, or None where the cap has no room for it."""
        if self.cap is None or self._price is None:
            return 0.0
        # No token is shorter than a byte.
        most_input = len(request.prompt.encode()) + len(str(request.schema)) + _FRAMING_TOKENS
        worst = Reply("", "", input_tokens=most_input, output_tokens=self._endpoint.max_tokens)
        amount = max(self._price(worst), self._dearest)
        if self._committed + amount > self.cap:
            return None
        self._committed += amount
        return amount

    def release(self, held: float) -> None:
        self._committed -= held

    def settle(self, held: float, reply: Reply) -> float | None:
        """The reply's cost. Where the server counted no tokens it is unknown, and stays held in full."""
        if self._price is None or not (reply.input_tokens or reply.cause):
            self.spent = None
            return None
        cost = self._price(reply)
        self._committed += cost - held
        self._dearest = max(self._dearest, cost)
        if self.spent is not None:
            self.spent += cost
        return cost


def _list_price(listed: Any) -> Price:
    """The library takes as long over a price as the SDK over a call, so its rates are worked out once."""
    from genai_prices import Usage

    @cache
    def rates(size: int) -> tuple[float, ...]:
        def each(**more: int) -> float:
            return float(listed.calc_price(Usage(input_tokens=size, **more))["total_price"]) / size

        plain = each()
        extras = ("output_tokens", "cache_read_tokens", "cache_write_tokens")
        return plain, *(each(**{name: size}) - plain for name in extras)

    def price(used: Reply) -> float:
        counts = (used.input_tokens, used.output_tokens, used.cached_tokens, used.cache_write_tokens)
        size = max(1, math.ceil(used.input_tokens / 1000)) * 1000  # long prompts have dearer tiers
        return max(0.0, sum(map(mul, counts, rates(size))))

    return price
