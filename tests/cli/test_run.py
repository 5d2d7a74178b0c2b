import asyncio
import os

import pytest
from typer.testing import CliRunner

from tests.support.mock_model import MockModel, default_reply, error
from tests.support.runs import Faults, dask_cluster, finish, kill_when, run_words, set_up, stored_results
from workbench import Verdict
from workbench.__main__ import app


def test_exit_codes_and_keys(project, cli):
    with MockModel(lambda _: error(401, "Bad key.")) as model:
        set_up(project, model.endpoint(), 10)
        assert cli("run", "judge", "--on", "prod", "--dry-run") == {
            "total": 10,
            "to_judge": 10,
            "causes": {},
            "calls": 10,
            "unasked": {},
            "cost": None,
            "note": "",
        }
        assert "Bad key." in cli("run", "judge", "--on", "prod", code=1)["stopped"]
        model.respond = lambda _: "Verdict: Pass"
        result = cli("run", "judge", "--on", "prod", "--concurrency", 2)
    assert [result[key] for key in ("judged", "cached", "no_verdict", "errors")] == [10, 0, 0, 0]
    for words in (
        ["--on", "test"],
        ["--on", "nowhere"],
        ["--concurrency", 0],
        ["--max-cost", "nan"],
        ["--input-price", 1],
    ):
        assert cli("run", "judge", "--on", "prod", *words, code=2)["error"]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_after_every_fault_and_a_kill_only_calls_in_flight_are_repeated(project, provider):
    faults = Faults()
    with MockModel(faults, record=False) as model:
        set_up(project, model.endpoint(provider), 600)
        words = run_words(project, "--concurrency", 8, "--timeout", 3)
        kill_when(lambda: faults.billed >= 300, words)
        result = finish(words)
    assert stored_results(project, 600) == Faults.expected(600)
    assert (result["judged"] + result["cached"], result["no_verdict"], result["errors"]) == (600, 18, 0)
    assert faults.repeated <= 8


def test_a_cluster_survives_a_killed_worker_and_a_killed_coordinator(project, cli, tmp_path):
    pytest.importorskip("distributed", reason="the `cluster` extra is not installed")
    faults, keys = Faults(), set()
    worker_environment = os.environ | {"ONLY_ON_WORKERS": "workers-own-key"}

    def respond(call):
        keys.add(call.headers["authorization"])
        if faults.billed >= 150:
            workers[0].kill()
        return faults(call)

    with (
        MockModel(respond, record=False) as model,
        dask_cluster(2, tmp_path, worker_environment) as (address, workers),
    ):
        set_up(
            project, model.endpoint(key_env="ONLY_ON_WORKERS"), 500, key_env="ONLY_ON_WORKERS", max_tokens=20
        )
        options = ["--scheduler", address, "--concurrency", 16, "--timeout", 3]
        prices = ["--input-price", 100, "--output-price", 100]
        capped = cli("run", "judge", "--on", "prod", *options, *prices, "--max-cost", 1, code=1)
        assert "spending cap" in capped["stopped"]
        assert 0.5 < capped["cost"] <= 1
        assert model.most_in_flight <= 16
        kill_when(lambda: faults.billed >= 300, run_words(project, *options))
        cli("run", "judge", "--on", "prod", *options)
    assert stored_results(project, 500) == Faults.expected(500)  # as the local run above gives
    assert faults.repeated <= 2 * 16
    assert keys == {"Bearer workers-own-key"}


def test_the_cap_counts_the_calls_of_a_killed_worker(project, cli, tmp_path):
    pytest.importorskip("distributed", reason="the `cluster` extra is not installed")

    async def respond(call):
        """Bills each call in full on arrival, and kills a worker once all that the cap allows are out."""
        if len(model.calls) == 9:
            workers[0].kill()
        while len(model.calls) > 1 and workers[0].poll() is None:
            await asyncio.sleep(0.01)
        return default_reply(call)

    with MockModel(respond) as model, dask_cluster(2, tmp_path) as (address, workers):
        set_up(project, model.endpoint(), 20, max_tokens=20)
        run = ["run", "judge", "--on", "prod", "--scheduler", address, "--concurrency", 8]
        a_dollar_a_call = ["--input-price", 0, "--output-price", 50_000]
        capped = cli(*run, *a_dollar_a_call, "--max-cost", 9.5, code=1)
        assert len(model.calls) == 9
        assert "spending cap" in capped["stopped"]
        assert (capped["judged"] < 9, capped["errors"]) == (True, 0)
        assert cli(*run)["cached"] == capped["judged"]
    assert stored_results(project, 20) == {
        f"t{i}": Verdict.PASS if i % 5 else Verdict.FAIL for i in range(20)
    }


def test_errors_are_printed_while_a_command_runs(sqlite_project):
    with MockModel(lambda _: error(500, "Down.\x1b[2J", retry_after=0)) as model:
        set_up(sqlite_project, model.endpoint(), 2)
        shown = CliRunner().invoke(
            app, ["run", "judge", "--on", "prod", "--project", sqlite_project.location]
        )
    assert "0 of 2 done. 1 attempt failed. Last error: HTTP 500: Down.�[2J" in shown.stderr
