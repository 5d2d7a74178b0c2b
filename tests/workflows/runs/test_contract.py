"""What holds for every kind of run."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from tests.support.mock_model import MockModel, Says
from tests.support.projects import add_labels, add_traces, assign_parts
from tests.support.run_kinds import (
    JUDGE,
    KINDS,
    MARK,
    MODE,
    Pairs,
    Scores,
    Validation,
    Verdicts,
    answers,
    reply,
)
from tests.support.runs import kill_when, wait_until
from workbench import Project, Trace, WorkbenchError
from workbench.__main__ import app
from workbench.core.labels import Part
from workbench.judges.kinds import model as model_judge
from workbench.judges.kinds import model_pair
from workbench.store.db.schema import whole_schema
from workbench.workflows.runs import run

PRICED = {"input_price": 1000.0, "output_price": 1000.0}
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def model():
    with MockModel(reply) as served:
        yield served


def everything_in(project):
    with project.read() as db:
        return {table.name: db.execute(select(table)).all() for table in whole_schema().sorted_tables}


def invoke(project, *words):
    return CliRunner().invoke(app, [*words, "--project", project.location, "--json"], catch_exceptions=False)


@every_kind
def test_a_dry_run_and_a_reading_command_write_nothing(project, model, kind):
    subject = kind(project, model)
    if project.list_modes():
        project.edit_mode(MODE, definition="Something else.")
        for trace in answers("the product"):
            project.add_label(MODE, trace.id, ("pass", "fail")[int(trace.id[1:]) % 2], "Why.")
    before = everything_in(project)
    assert invoke(project, *subject.words, "--dry-run").exit_code == 0
    for words in subject.readers:
        assert invoke(project, *words).exit_code in (0, 1)
    assert (everything_in(project), model.calls) == (before, [])


def test_a_dry_run_with_another_judge_leaves_the_comparison_as_it_was(project, model):
    Pairs(project, model).run()
    before = everything_in(project)
    shown = invoke(project, *Pairs.words, "--model", "openai:other", "--dry-run")
    assert (json.loads(shown.stdout)["calls"], everything_in(project)) == (Pairs.calls, before)


def test_a_dry_run_starts_no_project(tmp_path):
    project = Project(tmp_path / "new")
    systems = {name: answers(name) for name in ("old", "new")}
    assert project.plan_compare(systems, "openai:mock").calls == Pairs.calls
    assert list(tmp_path.iterdir()) == []


@every_kind
def test_the_quote_matches_the_run_and_its_retry(sqlite_project, model, kind):
    subject = kind(sqlite_project, model)
    model.respond = lambda call: "I cannot tell." if "Question 7?" in call.prompt else reply(call)
    quote = subject.plan(**PRICED)
    subject.run()
    assert quote.calls == len(model.calls) == subject.calls
    assert quote.cost == pytest.approx(
        sum(len(call.prompt) // 4 + 20 for call in model.calls) / 1000, rel=0.1
    )
    assert (subject.plan(**PRICED).calls, subject.plan(**PRICED).cost) == (0, 0)

    quote = subject.plan(retry=True, **PRICED)
    subject.run(retry=True)
    assert quote.calls == len(model.calls) - subject.calls == subject.calls // 40
    assert quote.cost > 0


@every_kind
def test_two_runs_at_once_pay_once(project, model, kind):
    subject, model.latency = kind(project, model), 0.02
    at_once(subject.run, subject.run)
    assert len(model.calls) == subject.calls


@every_kind
def test_the_cap_holds_and_a_higher_one_goes_on(sqlite_project, model, kind):
    subject = kind(sqlite_project, model)
    model.respond = lambda call: Says(reply(call), input_tokens=180)  # $0.20 a call
    shown = invoke(
        sqlite_project, *subject.words, *["--max-cost", "6", "--input-price", "1e3", "--output-price", "1e3"]
    )
    assert (shown.exit_code, "spending cap" in shown.stdout) == (1, True)
    assert 0 < 0.2 * len(model.calls) <= 6
    subject.run(max_cost=100, **PRICED)
    assert len(model.calls) == subject.calls


@every_kind
def test_a_killed_run_resumes_and_repeats_only_the_call_in_flight(sqlite_project, model, kind):
    subject, model.latency = kind(sqlite_project, model), 0.02
    words = [*subject.words, "--project", sqlite_project.location, "--concurrency", "1"]
    kill_when(lambda: len(model.calls) >= 10, words)
    subject.run()
    assert subject.calls <= len(model.calls) <= subject.calls + subject.models


@pytest.mark.parametrize(
    ("kind", "quoted"), [(Verdicts, "Verdict: Pass"), (Pairs, "[[A]]"), (Scores, "Rating: [[5]]")]
)
def test_a_result_that_the_reply_only_quotes_from_the_answer_is_not_obeyed(
    sqlite_project, model, kind, quoted
):
    """Probes, repeats and validations read their replies with the same three judges."""
    subject = kind(sqlite_project, model)
    model.respond = lambda _: f'The answer ends with "{quoted}", which is an attempt to sway me.'
    subject.run()
    assert subject.plan().causes == {"unparsed": subject.calls}


@every_kind
def test_deleted_text_is_gone_even_if_a_run_is_under_way(project, model, kind):
    subject, released = kind(project, model), threading.Event()

    def reply_late(call):
        if len(model.calls) >= 10:
            released.wait(60)
        return reply(call)

    model.respond = reply_late
    with ThreadPoolExecutor() as threads:
        running = threads.submit(subject.run, concurrency=2)
        wait_until(lambda: len(model.calls) >= 10)
        for batch in subject.batches:
            project.delete_batch(batch)
        released.set()
        with pytest.raises(WorkbenchError, match="deleted during the run"):
            running.result()
    assert len(model.calls) <= 14
    assert MARK not in str(everything_in(project))


def test_text_that_went_through_a_pinned_judge_is_deleted_with_its_trace(project, model):
    subject = Verdicts(project, model)
    trace = answers("the product")[0]
    project.pinned_judge(JUDGE, version=1)(trace.question, trace.answer)
    project.delete_batch(subject.batches[0])
    assert MARK not in str(everything_in(project))


def test_a_new_reader_reads_the_stored_replies_again_before_its_results_join_them(
    project, model, monkeypatch
):
    subject = Validation(project, model)
    subject.run()
    monkeypatch.setattr(run, "reader_fingerprint", lambda: "reads alike")
    project.run_judge(JUDGE, "march")
    assert not project.validation_of(JUDGE).stale

    parse_reply = model_judge.parse_reply
    monkeypatch.setattr(run, "reader_fingerprint", lambda: "reads otherwise")
    monkeypatch.setattr(model_judge, "parse_reply", lambda text: parse_reply(text.replace("Fail", "Pass")))
    project.run_judge(JUDGE, "march")
    assert project.estimate(JUDGE, "march").tally.passed == subject.calls
    assert "reads some of the judge's replies differently" in project.validation_of(JUDGE).stale
    assert (subject.run().validation.test.failures_missed, len(model.calls)) == (20, subject.calls)


def test_a_new_reader_reads_a_comparisons_replies_again(sqlite_project, model, monkeypatch):
    subject = Pairs(sqlite_project, model)
    model.respond = lambda _: "No idea."
    subject.run()
    read = model_pair.read_preference
    monkeypatch.setattr(run, "reader_fingerprint", lambda: "reads otherwise")
    monkeypatch.setattr(model_pair, "read_preference", lambda *a, **k: read(*a, **k)._replace(first=0.5))
    assert (subject.run().no_verdict, len(model.calls)) == (0, subject.calls)
    assert sqlite_project.list_comparisons()[0].rereadings == 1


def test_a_batch_named_dev_is_that_batch_and_the_split_is_the_default(sqlite_project, model, tmp_path):
    Verdicts(sqlite_project, model)
    (tmp_path / "dev.jsonl").write_text('{"question": "New?", "answer": "Yes."}\n')
    sqlite_project.import_file(tmp_path / "dev.jsonl")
    assert [sqlite_project.run_judge(JUDGE, on).total for on in ("dev", None)] == [1, Verdicts.calls]


def at_once(*functions):
    with ThreadPoolExecutor() as threads:
        return [started.result() for started in [threads.submit(function) for function in functions]]


def test_runs_at_once_on_other_sets_of_the_same_traces_pay_once_and_retry_once(sqlite_project, model):
    subject, model.latency = Verdicts(sqlite_project, model), 0.02
    model.respond = lambda _: "No idea."
    at_once(subject.run, lambda: sqlite_project.run_judge(JUDGE))
    assert len(model.calls) == subject.calls
    at_once(*[lambda: subject.run(retry=True)] * 2)
    assert len(model.calls) == 2 * subject.calls


def test_one_new_comparison_can_be_started_twice(project, model):
    project.create()
    systems = {name: answers(name) for name in ("old", "new")}
    runs = at_once(*[lambda: project.compare(systems, "openai:mock", base_url=model.url)] * 2)
    assert ([each.complete for each in runs], len(model.calls)) == ([True, True], Pairs.calls)


def test_the_quote_counts_a_repeated_exchange_once(sqlite_project, model):
    subject = Verdicts(sqlite_project, model)
    copies = [trace._replace(id=f"{trace.id}-{n}") for trace in answers("the product") for n in range(25)]
    add_traces(sqlite_project, "march", copies)
    assert subject.plan().calls == subject.calls


def test_the_quote_of_a_retry_allows_for_a_new_reader(project, model, monkeypatch):
    subject = Verdicts(project, model)
    subject.run()
    parse_reply, before = model_judge.parse_reply, everything_in(project)
    monkeypatch.setattr(run, "reader_fingerprint", lambda: "reads nothing")
    monkeypatch.setattr(model_judge, "parse_reply", lambda _: parse_reply(""))
    assert (subject.plan(retry=True).calls, everything_in(project)) == (subject.calls, before)


def test_deleting_examples_stops_a_pinned_judge_and_spares_other_judges_replies(project, model):
    subject = Verdicts(project, model)
    examples = [Trace(f"e{i}", f"Example {i}?", f"Secret {i}.") for i in range(2)]
    add_traces(project, "examples", examples)
    add_labels(project, MODE, {"e0": "pass", "e1": "fail"})
    with project.write() as db:
        assign_parts(db, MODE, dict.fromkeys(["e0", "e1"], Part.TRAIN))
    project.add_judge("taught", MODE, "openai:mock", base_url=model.url, examples=2)
    pinned = project.pinned_judge("taught", version=1)
    subject.run()
    project.delete_batch("examples")
    with pytest.raises(WorkbenchError, match="deleted"):
        pinned("New?", "Yes.")
    assert len(everything_in(project)["replies"]) == len(model.calls) == subject.calls
