import time
from dataclasses import replace

import pytest
from aiohttp import web

from tests.support.mock_model import MockModel
from workbench.models import lifetime
from workbench.models.calls import Endpoint
from workbench.models.lifetime import shutdown_date

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])


@both
@pytest.mark.parametrize(("announced", "date"), [("2027-01-14", "2027-01-14"), (None, None), ("soon", None)])
def test_the_date_comes_from_the_models_endpoint(provider, announced, date):
    with MockModel(shutdown_dates={"vendor/judge": announced}) as model:
        assert shutdown_date(model.endpoint(provider, "vendor/judge")) == date
    assert (model.lookups, model.calls) == (["/v1/models/vendor/judge"], [])


def test_a_gateway_that_only_lists_its_models_is_read_too():
    class ListOnly(MockModel):
        def _add_routes(self, router):
            async def listing(_):
                return web.json_response(
                    {"data": [{"id": "new"}, {"id": "old", "shutdown_date": "2027-01-14"}]}
                )

            router.add_get("/v1/models", listing)

    with ListOnly() as model:
        dates = [shutdown_date(model.endpoint(model=name)) for name in ("old", "new", "unlisted")]
    assert dates == ["2027-01-14", None, None]


@both
def test_there_is_no_date_without_a_key_an_endpoint_or_a_server(provider, monkeypatch):
    monkeypatch.delenv("GATEWAY_KEY", raising=False)
    with MockModel(shutdown_dates={"mock-judge": "2027-01-14"}) as model:
        endpoint = model.endpoint(provider)
        assert shutdown_date(replace(endpoint, key_env="GATEWAY_KEY")) is None
        assert shutdown_date(replace(endpoint, base_url=f"{model.url}/nothing")) is None
        assert shutdown_date(Endpoint("hf:mock-judge", model.url)) is None
    assert model.lookups == []
    assert shutdown_date(endpoint) is None


def test_a_slow_server_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(lifetime, "WAIT_SECONDS", 0.2)
    with MockModel(latency=60, shutdown_dates={"mock-judge": "2027-01-14"}) as model:
        started = time.monotonic()
        assert shutdown_date(model.endpoint()) is None
        assert time.monotonic() - started < 30
