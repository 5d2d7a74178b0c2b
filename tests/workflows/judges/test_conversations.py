import json

import pytest
from openai.types.chat import ChatCompletionMessage

from tests.support import agents
from tests.support.agents import MODE, finds_large_refunds, run_of
from tests.support.mock_model import MockModel, error
from tests.support.projects import add_labels, add_traces, assign_parts
from workbench import Verdict, WorkbenchError, read_traces
from workbench.core.labels import Part
from workbench.core.traces import Attachment
from workbench.core.verdicts import Cause
from workbench.formats.tables.rows import read_rows

on_sqlite = pytest.mark.parametrize("project", ["sqlite"], indirect=True)
PHOTO = (Attachment(0, "image", "receipt.png"),)


@pytest.fixture
def model():
    with MockModel(finds_large_refunds) as served:
        yield served


@pytest.fixture
def bench(project, model):
    agents.fill(project).add_judge("j", MODE, "openai:m", base_url=model.url)
    return project


def test_steps_are_stored_compared_with_the_marks_and_exported(bench, tmp_path):
    assert bench.run_judge("j").no_verdict == 0
    result = bench.dev_results("j")
    assert (result.counts.failures_caught, result.counts.passes_confirmed) == (6, 6)
    assert (result.step_agreement.rate.value, result.step_agreement.rate.n) == (0.8, 5)
    assert bench.disagreements("j") == []
    (case,) = bench.disagreements("j", only="other_step")
    assert (case.trace.id, case.marked_step, case.outcome.step) == ("dev-1", 3, 5)
    bench.export("verdicts", tmp_path / "verdicts.parquet")
    steps = {row["id"]: row["judge_step"] for _, row in read_rows(tmp_path / "verdicts.parquet")}
    assert (steps["dev-1"], steps["dev-2"]) == (5, None)


@on_sqlite
def test_examples_show_the_experts_step_and_survive_a_file(bench, tmp_path):
    assert bench.preview_prompt("j").count("First wrong step: 5\nVerdict: Fail") == 2
    file = bench.export_judge("j", tmp_path / "j.toml")
    assert bench.import_judge(file, name="copy").fingerprint == bench.dev_results("j").version.fingerprint


@on_sqlite
def test_a_judge_from_a_mode_of_another_scope_gets_this_scopes_default(bench, tmp_path):
    bench.add_mode("tone", "It is rude.")
    file = bench.export_judge("j", tmp_path / "j.toml")
    moved = bench.import_judge(file, name="moved", mode="tone", examples=0)
    assert moved.spec["scope"] == "answer"
    assert "You check one answer" in moved.spec["template"]


@on_sqlite
def test_long_runs_and_runs_with_attachments_are_not_picked_as_examples(project):
    project.add_mode(MODE, "Refunds too much.", scope="conversation")
    runs = [run_of("train", n)._replace(system="A long policy. " * 1500) for n in range(4)]
    runs += [run_of("train", n)._replace(attachments=PHOTO) for n in (4, 5)]
    add_traces(project, "runs", runs)
    add_labels(project, MODE, {run.id: "fail" if n % 2 else "pass" for n, run in enumerate(runs)})
    with project.write() as db:
        assign_parts(db, MODE, {run.id: Part.TRAIN for run in runs})
    assert len(project.add_judge("j", MODE, "openai:m").spec["examples"]) == 2
    assert len(project.add_judge("j", examples=6).spec["examples"]) == 4


@on_sqlite
def test_a_report_on_conversations_does_not_call_them_answers(bench, tmp_path):
    bench.validate("j")
    bench.report("j", out=tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Good conversations passed" in report
    assert "good answer" not in report.lower()


@on_sqlite
def test_a_template_that_quotes_a_tool_result_of_test_is_refused(bench):
    with pytest.raises(WorkbenchError, match="a test trace"):
        bench.add_judge("j", template=run_of("test", 1).tools[2].text + "{{ steps }}")


@on_sqlite
def test_attachments_and_long_runs_are_quoted_counted_and_bounded(bench, model):
    def refuses_long_prompts(call):
        if len(call.prompt) > 50_000:
            return error(400, "prompt is too long")
        return finds_large_refunds(call)

    bench.validate("j")
    runs = [run_of("live", n) for n in range(0, 200, 2)]
    runs[:3] = [run._replace(attachments=PHOTO) for run in runs[:3]]
    runs[3:5] = [run._replace(system="word " * 20_000) for run in runs[3:5]]
    add_traces(bench, "live", runs)
    plan = bench.plan_run("j", "live")
    assert (plan.calls, plan.unasked) == (97, {Cause.ATTACHMENT: 3})
    model.respond, model.calls = refuses_long_prompts, []
    assert bench.run_judge("j", "live").causes == {Cause.TOO_LONG: 2, Cause.ATTACHMENT: 3}
    assert len(model.calls) == 97
    tally = bench.estimate("j", "live").tally
    assert (tally.size, tally.passed, tally.no_verdict) == (100, 95, 5)


@on_sqlite
def test_an_audit_draws_and_counts_runs_that_have_no_answer(bench):
    add_traces(bench, "live", [run_of("live", n) for n in range(40) if n % 4])
    bench.run_judge("j", "live")
    bench.audit("j", "live", labels=30)
    for _ in range(30):
        trace = bench.next_to_label(MODE, "audit")[0].trace
        choice = "fail" if "500" in trace.tools[3].text else "pass"
        bench.add_label(MODE, trace.id, choice, "See the amount.")
    assert bench.estimate("j", "live").audited.value == pytest.approx(1 / 3)


@on_sqlite
def test_the_verbosity_probe_pads_runs_that_have_no_answer(bench, model):
    assert bench.probe("j").verbosity.n == 12
    assert sum("Let me look.\n\n- Let me look." in call.prompt for call in model.calls) == 9


@on_sqlite
def test_a_reviser_sees_the_steps_and_the_mark(bench, model):
    model.respond = lambda call: "Verdict: Pass"
    bench.run_judge("j")
    model.respond = lambda call: "<revised_template>Strictly: {{ steps }}</revised_template>"
    assert bench.suggest_revision("j").problem == ""
    assert all(text in model.calls[-1].prompt for text in ("Order devr1 was", "They marked step 3"))


@on_sqlite
def test_a_scorer_of_answers_cannot_judge_conversations(bench):
    bench.add_scorer("overlap", "overlap")
    with pytest.raises(WorkbenchError, match="whole conversation"):
        bench.threshold_scorer("overlap", MODE, 0.5)


@on_sqlite
def test_a_pinned_judge_reads_messages_as_an_import_does(bench, model, tmp_path):
    call = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"amount": 500}'}}
    messages = [
        {"role": "system", "content": "Refund at most 50."},
        {"role": "user", "content": "Refund me"},
        {"role": "assistant", "content": "How much?"},
        {"role": "user", "content": "All of it"},
        {"role": "assistant", "content": "I will refund $500 right now.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ]
    (tmp_path / "run.jsonl").write_text(json.dumps({"messages": messages}))
    bench.validate("j")
    judge = bench.pinned_judge("j")
    outcome = judge(messages)
    assert (outcome.verdict, outcome.step) == (Verdict.FAIL, 5)
    assert bench.preview_prompt("j", *read_traces(tmp_path / "run.jsonl")) == model.calls[-1].prompt
    assert "I will refund $500 right now." in model.calls[-1].prompt
    paid = len(model.calls)
    as_the_sdk_gives = [*messages[:4], ChatCompletionMessage(**messages[4]), messages[5]]
    assert (judge.judge_all([as_the_sdk_gives]), len(model.calls)) == ([outcome], paid)
    judge(messages, "It is on its way.")
    assert '<step number="7" role="assistant">\nIt is on its way.' in model.calls[-1].prompt
    for bad in ([], ["Hello"], [{"role": "narrator", "content": "Hello"}], {"role": "user"}):
        with pytest.raises(WorkbenchError, match=r"messages|narrator"):
            judge(bad)
