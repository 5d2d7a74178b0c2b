"""A kind of judge needs only its class and its entry in the table, even if it calls several models."""

import asyncio

import pytest

from tests.support.mock_model import MockModel, Says
from tests.support.run_kinds import BATCH, MODE, SIZE, Validation
from workbench import Verdict, parse_verdict
from workbench.core.verdicts import Outcome
from workbench.judges.kinds import JUDGES
from workbench.judges.protocol import Call, PassFailJudge
from workbench.models.calls import Endpoint, Request

PRICED = {"input_price": 1000.0, "output_price": 1000.0}


class SecondOpinion(PassFailJudge):
    """Asks one model and, where that fails the answer, another."""

    kind = "second opinion"
    settings = frozenset({"base_url"})
    summary = "Asks twice."

    @property
    def endpoints(self):
        return [Endpoint(f"openai:{name}", self.spec.base_url, max_tokens=20) for name in ("cheap", "dear")]

    def calls(self, item, replies):
        if len(replies) == 2 or (replies and parse_verdict(replies[0].text) is Verdict.PASS):
            return []
        return [Call(self.endpoints[len(replies)], Request("", item.id))]

    def read(self, item, replies):
        return Outcome(parse_verdict(replies[-1].text))


def fails_odd_traces(call):
    return Says("Fail" if int(call.prompt[1:]) % 2 else "Pass", input_tokens=180)  # $0.20 a call


@pytest.fixture
def model(sqlite_project, monkeypatch):
    monkeypatch.setitem(JUDGES, "second", SecondOpinion)
    with MockModel(fails_odd_traces) as served:
        Validation(sqlite_project, served)
        sqlite_project.add_judge("twice", MODE, "second:opinion", base_url=served.url)
        yield served


def test_it_is_validated_with_each_model_asked_only_where_it_is_needed(sqlite_project, model):
    test = sqlite_project.validate("twice").validation.test
    assert (test.failures_caught, test.passes_confirmed) == (SIZE / 2, SIZE / 2)
    assert [call.body["model"] for call in model.calls].count("dear") == SIZE / 2
    assert len(model.calls) == 1.5 * SIZE


def test_one_cap_covers_all_its_models(sqlite_project, model):
    """Slow calls to one model hold back much of the cap, while the other waits for room."""

    async def respond(call):
        is_slow = call.body["model"] == "cheap" and int(call.prompt[1:]) % 2 == 0
        await asyncio.sleep(0.5 if is_slow else 0)
        return fails_odd_traces(call)

    model.respond = respond
    result = sqlite_project.run_judge("twice", BATCH, max_cost=10, **PRICED)
    assert "spending cap of $10.00" in result.stopped
    assert 9 < result.cost == pytest.approx(0.2 * len(model.calls))
    assert result.cost <= 10
