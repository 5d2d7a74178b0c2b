"""What calls cost, in dollars. An unknown price is None, never 0."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import mul
from typing import Any

from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.options import RunOptions

Price = Callable[[Reply], float]  # of the tokens that a reply counts
_BYTES_A_TOKEN = 4
CRITIQUE_BYTES = 600


def price_of(endpoint: Endpoint, options: RunOptions) -> Price | None:
    """The stated price, else the list price of the host, else that of the model's maker."""
    input_price, output_price = options.input_price, options.output_price
    if input_price is not None and output_price is not None:
        return lambda used: (used.input_tokens * input_price + used.output_tokens * output_price) / 1e6
    if endpoint.provider == "hf":
        return lambda _: 0.0
    from genai_prices import Usage, calc_price

    sellers: list[dict[str, Any]] = [{"provider_id": endpoint.provider}]
    if endpoint.base_url:
        sellers.insert(0, {"provider_api_url": endpoint.base_url})
    for seller in sellers:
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


def _list_price(listed: Any) -> Price:
    """Price replies from rates that are worked out once, as the library is as slow as a whole call."""
    from genai_prices import Usage

    @cache
    def rates(size: int) -> tuple[float, ...]:
        def price_per_token(**more: int) -> float:
            return float(listed.calc_price(Usage(input_tokens=size, **more))["total_price"]) / size

        plain = price_per_token()
        extras = ("output_tokens", "cache_read_tokens", "cache_write_tokens")
        return plain, *(price_per_token(**{name: size}) - plain for name in extras)

    def price(used: Reply) -> float:
        counts = (used.input_tokens, used.output_tokens, used.cached_tokens, used.cache_write_tokens)
        size = max(1, math.ceil(used.input_tokens / 1000)) * 1000  # long prompts have dearer tiers
        return max(0.0, sum(map(mul, counts, rates(size))))

    return price
