import pytest
from genai_prices import Usage, calc_price

from workbench.models.calls import Endpoint, Reply
from workbench.models.options import RunOptions
from workbench.models.prices import dollars, price_of

GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai"  # only looked up in the bundled list


@pytest.mark.parametrize("size", [950, 200_000, 200_001, 300_000])
@pytest.mark.parametrize(
    ("endpoint", "seller"),
    [
        (Endpoint("openai:gpt-4o"), "openai"),
        (Endpoint("anthropic:claude-sonnet-4-5"), "anthropic"),
        (Endpoint("openai:gemini-2.5-pro", GEMINI), "google"),
    ],
)
def test_prices_match_the_library_across_tiers_and_prompt_caching(endpoint, seller, size):
    used = Reply("", "", input_tokens=size, output_tokens=77, cached_tokens=400, cache_write_tokens=100)
    usage = Usage(input_tokens=size, output_tokens=77, cache_read_tokens=400, cache_write_tokens=100)
    expected = calc_price(usage, endpoint.model_id, provider_id=seller).total_price
    assert price_of(endpoint, RunOptions())(used) == pytest.approx(float(expected))


def test_an_unknown_price_is_never_shown_as_free():
    assert price_of(Endpoint("openai:llama3", "http://localhost:11434/v1"), RunOptions()) is None
    assert [dollars(amount) for amount in (None, 0, 0.00001, 0.0123, 1234.5)] == [
        "unknown",
        "$0.00",
        "under $0.0001",
        "$0.0123",
        "$1,234.50",
    ]
