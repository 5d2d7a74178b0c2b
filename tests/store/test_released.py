"""What users stored in a released format opens whole, on both databases.

Each file in `released` is the project before it, upgraded, with rows for all that is new. Never rewrite one.
"""

import sqlite3
from collections import Counter
from contextlib import ExitStack, chdir, closing
from typing import NamedTuple

import pytest

from tests.support.databases import postgres_database
from tests.support.pages import open_page
from tests.support.released import FORMATS, copy_to_postgres, unpack
from workbench import Project
from workbench.app.navigation import VIEWS
from workbench.calibration.confusion import Confusion
from workbench.formats.tables.rows import read_rows
from workbench.judges.spec import JudgeSpec
from workbench.store.admin.sign_ins import sign_ins
from workbench.store.data import traces
from workbench.store.db.migrating import known_formats
from workbench.store.db.schema import whole_schema
from workbench.store.runs import replies
from workbench.workflows.runs.verdict_work import VersionWork

TABLES = whole_schema().tables.keys() - {sign_ins.name}  # which no copy holds


class Opened(NamedTuple):
    project: Project
    rows_stored: dict[str, int]
    rows_opened: dict[str, int]


def count_rows(execute, tables):
    return {table: execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables}


def rows_in(file):
    with closing(sqlite3.connect(file)) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        return count_rows(db.execute, tables & TABLES)


def judge_named(project, name):
    return next(version for version in project.list_judges() if version.judge == name)


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request):
    return request.param


@pytest.fixture(scope="module", params=FORMATS)
def opened(request, database, tmp_path_factory):
    location = folder = tmp_path_factory.mktemp("released")
    file = unpack(request.param, folder)
    rows_stored = rows_in(file)
    with ExitStack() as stack:
        if database == "postgres":
            location = stack.enter_context(postgres_database(request.getfixturevalue("postgres_server")))
            copy_to_postgres(file, location)
        project = Project(location)
        with chdir(folder), project.read() as db:  # a Postgres project is backed up in the working directory
            rows_opened = count_rows(db.exec_driver_sql, rows_stored)
        yield Opened(project, rows_stored, rows_opened)
        project.engine.dispose()


@pytest.fixture
def stored(opened):
    return opened.project


def test_the_newest_format_has_a_project_with_rows_in_every_table(tmp_path):
    assert FORMATS[-1] == known_formats()[-1]
    filled = {table for table, count in rows_in(unpack(FORMATS[-1], tmp_path)).items() if count}
    assert filled == TABLES


def test_every_table_keeps_its_rows(opened):
    assert opened.rows_opened == opened.rows_stored


def test_traces_labels_and_the_split_are_there(stored, tmp_path):
    with stored.read() as db:
        trace = traces.by_id(db, ["007"])["007"]
    assert (trace.question, trace.answer, trace.references) == ("Czy mogę? 注文", "=Tak 🙂", ("Tak",))
    assert ([turn.text for turn in trace.history], trace.metadata) == (["Hi", "Hello"], {"channel": "chat"})
    with stored.write() as db:
        assert traces.add(db, [trace]).known == [trace]  # its key and content hash are as they were
    stored.export("labels", tmp_path / "labels.csv", mode="refunds")
    labellers = Counter(row["labeller"] for _, row in read_rows(tmp_path / "labels.csv"))
    assert labellers["expert"] + labellers["second"] + labellers["owner"] == 54
    assert stored.list_modes()[0].criteria.version == 2
    assert stored.split_status("refunds").placed == 40
    assert [invite.name for invite in stored.list_invites()] == ["Labeller"]


def test_the_judge_keeps_its_fingerprint_validation_audit_and_paid_replies(stored):
    version = judge_named(stored, "gpt")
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
    version = judge_named(stored, "gpt")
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


def test_every_page_opens_on_the_first_format(tmp_path):
    project = Project(unpack("0001", tmp_path).parent)
    assert [view for view in VIEWS if open_page(project, view).error] == []


@pytest.mark.parametrize("opened", FORMATS[1:], indirect=True, scope="module")
class TestWhatCameAfterTheFirstFormat:
    def test_notes_and_the_failure_mode_that_they_became(self, stored, tmp_path):
        (group,) = stored.list_groups()
        assert (group.name, group.mode, group.notes) == ("Cancels unasked", "wrong-action", 6)
        notes = {(note.text, note.step) for note in stored.list_notes().notes}
        assert notes == {("Nobody asked to cancel. 注文", 2)}
        assert stored.list_modes()[-1].scope == "conversation"
        stored.export("labels", tmp_path / "labels.jsonl", mode="cancels")  # by its former name
        labels = [row for _, row in read_rows(tmp_path / "labels.jsonl")]
        steps = Counter(label["step"] for label in labels if label["queue"] == "random")
        assert steps == {2: 30, None: 30}

    def test_every_kind_of_judge_keeps_its_fingerprint_and_results(self, stored):
        for version in stored.list_judges():
            assert JudgeSpec.of(version.spec).fingerprint == version.fingerprint
        assert stored.dev_results("words").counts == Confusion(11, 1, 10, 2)
        for name in ("risk", "model", "panel", "cascade"):  # the first is a threshold on imported scores
            assert stored.dev_results(name).counts == Confusion(12, 0, 12, 0)
        assert [stored.validation_of(name).stale for name in ("panel", "cascade")] == ["", ""]

    def test_a_conversation_judge_keeps_its_prompts_byte_for_byte(self, stored):
        with stored.read() as db:
            requests = set(VersionWork(stored, judge_named(stored, "model")).first_requests())
            assert len(replies.find(db, requests)) == len(requests) == 24

    def test_the_released_version_and_its_audits_speak_for_the_batches(self, stored):
        assert (judge_named(stored, "tools").number, stored.list_releases("tools")[-1].version) == (2, 1)
        before = stored.estimate("tools", "before")
        assert (before.version, before.audited.value, before.evidence.audit.limit) == (1, 0.9, 0.5)
        difference = stored.compare_batches("tools", "after", "before")
        assert (difference.audited, difference.change.value, difference.broke) == (True, -0.25, 5)
        all_modes = stored.overview("after").all_modes
        assert (all_modes.basis, all_modes.pass_rate.value) == ("audited", 0.65)

    def test_a_deleted_audit_still_refutes_its_test_split(self, stored):
        assert "An audit that is now deleted" in stored.gate("rude-rule").checks[0].reason
        assert stored.split_status("rude").held_out == 1
