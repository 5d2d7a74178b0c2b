"""What users stored in a released format opens whole. Add a file for each format, and never rewrite one."""

import gzip
from pathlib import Path

import pytest

from workbench import Project
from workbench.calibration.confusion import Confusion
from workbench.formats.tables.rows import read_rows
from workbench.judges.spec import JudgeSpec
from workbench.store.data import traces
from workbench.store.runs import replies
from workbench.workflows.runs.verdict_work import VersionWork

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=sorted(file.name.partition(".")[0] for file in RELEASED.glob("*.db.gz")))
def stored(request, tmp_path):
    packed = (RELEASED / f"{request.param}.db.gz").read_bytes()
    (tmp_path / "workbench.db").write_bytes(gzip.decompress(packed))
    return Project(tmp_path)


def test_traces_labels_and_the_split_are_there(stored, tmp_path):
    with stored.read() as db:
        trace = traces.by_id(db, ["007"])["007"]
    assert (trace.question, trace.answer, trace.references) == ("Czy mogę? 注文", "=Tak 🙂", ("Tak",))
    assert ([turn.text for turn in trace.history], trace.metadata) == (["Hi", "Hello"], {"channel": "chat"})
    with stored.write() as db:
        assert traces.add(db, [trace]).known == [trace]  # its key and content hash are as they were
    stored.export("labels", tmp_path / "labels.csv")
    assert len(list(read_rows(tmp_path / "labels.csv"))) == 54
    assert stored.list_modes()[0].criteria.version == 2
    assert stored.split_status("refunds").placed == 40
    assert [invite.name for invite in stored.list_invites()] == ["Labeller"]


def test_the_judge_keeps_its_fingerprint_validation_audit_and_paid_replies(stored):
    (version,) = stored.list_judges()
    spec = JudgeSpec.of(version.spec)
    assert spec.fingerprint == version.fingerprint
    found = stored.report("gpt", "production")
    assert (found.validation.validation.test, found.validation.stale) == (Confusion(9, 0, 9, 0), "")
    assert (found.pass_rate.corrected.value, found.pass_rate.audited.value) == (0.75, 0.75)
    assert found.probes.verbosity.flipped.n == 3
    stored.add_judge(
        "twin", "refunds", spec.model, base_url=spec.base_url, template=spec.template, examples=spec.examples
    )
    plan = stored.plan_run("twin", "production", input_price=1, output_price=1)
    assert (plan.to_judge, plan.cost) == (20, 0)


def test_comparisons_and_scores_are_there(stored):
    assert [(each.wins, each.losses, each.draws) for each in stored.leaderboard("bots").systems] == [
        (2, 2, 2)
    ] * 2
    assert len(stored.dev_pairs("bots")) > 0
    assert stored.score_summary("overlap", "bots: a").mean.n == 6


def test_the_judge_keeps_its_prompts_byte_for_byte(stored):
    """A reply is stored under the hash of its request, and the judge's server is long gone."""
    (version,) = stored.list_judges()
    assert stored.add_judge("gpt", "refunds", version.spec["model"]) == version
    with stored.read() as db:
        requests = set(VersionWork(stored, version).first_requests())
        assert len(requests) >= 20
        assert set(replies.find(db, requests)) == requests
    run = stored.run_judge("gpt", "production", retry=True)
    assert (run.judged, run.cached, run.no_verdict) == (0, 20, 0)
    assert stored.pinned_judge("gpt").version == version  # only a validation that stands is pinned


def test_its_traces_can_be_searched(stored):
    (trace,) = stored.list_traces(search="czy moge? 注文")
    assert trace.id == "007"
