"""A batch holds every row of its file."""

import csv
import json
from collections import Counter
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from workbench import WorkbenchError, read_traces
from workbench.formats.traces.key_set import KeySet
from workbench.store.data import batches, exports, traces
from workbench.store.db import deletion
from workbench.store.judges import judge_versions, outcomes
from workbench.workflows.data.intake import loading


def row(answer="A", day=None, **columns):
    when = {"time": f"2026-03-{day:02}T00:00:00+00:00"} if day else {}
    return {"question": "Q", "answer": answer, **when, **columns}


def write(folder, name, rows):
    (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / f"{name}.jsonl"


@pytest.fixture
def load(project, tmp_path):
    project.add_mode("m", "Wrong.")
    return lambda name, rows, **options: project.import_file(write(tmp_path, name, rows), **options)


def traces_in(project, batch):
    with project.read() as db:
        return list(exports.all_traces(db, batches.named(db, batch)))


def held(project, batch):
    """The batch's traces, counted as the rows that they would be."""
    return counted(
        {"question": t.question, "answer": t.answer, "time": t.time, "model": t.model, "group": t.group}
        | dict(t.metadata)
        for t in traces_in(project, batch)
    )


def counted(rows):
    return Counter(frozenset((name, value) for name, value in each.items() if value) for each in rows)


def sizes(project):
    return {batch.name: batch.size for batch in project.list_batches()}


def tally(project, batch):
    with project.read() as db:
        found = outcomes.tally(db, judge_versions.named(db, "j"), batches.named(db, batch))
    return found.passed, found.flagged, found.unjudged


def labels_of(project, tmp_path):
    project.export("labels", tmp_path / "labels-out.jsonl")
    return [json.loads(line) for line in (tmp_path / "labels-out.jsonl").read_text().splitlines()]


def files_of(days, models, channels):
    answers = st.sampled_from(["A", "B", None])
    columns = {"model": st.sampled_from(models), "channel": st.sampled_from(channels)}
    return st.lists(st.builds(row, answers, st.sampled_from(days), **columns), min_size=1, max_size=25)


ANY_CELLS = files_of([None, 1, 2], ["", "v1", "v2"], ["", "web", "app"])
# A row of verdicts with an empty cell may be about a stored trace that has a value there.
FULL_CELLS = files_of([1, 2], ["v1", "v2"], ["web", "app"])


@pytest.mark.parametrize("with_verdicts", [False, True])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_file_gives_its_rows_and_gives_them_once(project, load, with_verdicts, data):
    def load_rows(name, rows):
        if with_verdicts:
            return load(name, [each | {"gpt": "fail"} for each in rows], batch=name, judge="j", verdict="gpt")
        return load(name, rows)

    example = uuid4().hex  # the examples share a project, so each has its own question and batches
    files = {}
    for name in (f"first-{example}", f"second-{example}"):
        rows = data.draw(FULL_CELLS if with_verdicts else ANY_CELLS)
        files[name] = [each | {"question": example} for each in rows]
        assert load_rows(name, files[name]).batch_size == len(rows)
    for name, rows in files.items():
        again = load_rows(name, data.draw(st.permutations(rows)))
        assert (again.added, again.batch_gained, again.batch_size) == (0, 0, len(rows))
        assert held(project, name) == counted(rows)


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)))
def test_a_key_set_is_a_sorted_set(keys):
    found = KeySet()
    assert [found.add(key) for key in keys] == [key not in keys[:at] for at, key in enumerate(keys)]
    assert (list(found), 4 in found) == (sorted(set(keys)), 4 in keys)


def test_a_recurring_exchange_keeps_its_first_id_and_a_grown_log_adds_only_its_new_rows(
    project, load, tmp_path
):
    log = [row(day=1 + n % 3, group=f"s{n % 2}") for n in range(250)]
    load("log", log[:130])
    assert (load("log", log).added, held(project, "log")) == (120, counted(log))
    read = read_traces(tmp_path / "log.jsonl")
    assert read[0].id == read[0].content_hash
    assert sorted(traces_in(project, "log")) == sorted(read)


def test_a_log_is_the_same_in_another_format_or_with_another_column(project, load, tmp_path):
    log = [row(day=day, tokens=7) for day in (1, 2, 3)]
    load("log", log)
    with (tmp_path / "log.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*log[0], "region"], *([*each.values(), "eu"] for each in log)])
    assert project.import_file(tmp_path / "log.csv").added == 0


@pytest.mark.parametrize("ids", [True, False])
def test_a_labelled_copy_is_its_production_row_and_gains_its_columns(project, load, tmp_path, ids):
    def with_id(each):
        return {"id": each["answer"]} | each if ids else each

    production = [row(answer, 1, model="v1", group="s", channel="web") for answer in "ABC"]
    load("labelled", [with_id(row("A", label="fail", gpt="fail"))], label="label", judge="j", verdict="gpt")
    result = load("production", list(map(with_id, production)))
    assert result.summary.endswith("1 already known. The batch holds 3 traces, all from this file.")
    assert (held(project, "production"), tally(project, "production")) == (counted(production), (0, 1, 2))


def test_a_second_day_adds_all_its_rows_to_the_batch(project, load):
    load("labelled", [row(label="fail")], label="label")
    monday, tuesday = [row(day=1), row("B", 1)], [row(day=2), row("B", 2)]
    load("monday", monday, batch="week")
    result = load("tuesday", tuesday, batch="week")
    assert held(project, "week") == counted(monday + tuesday)
    assert result.summary.endswith("The batch holds 4 traces: 2 from this file and 2 from earlier imports.")


def test_no_row_is_shown_under_another_files_system(project, load):
    files = {"v1": [row(model="v1")], "v2": [row(model="v2")], "unnamed": [row()]}
    for name, rows in files.items():
        load(name, rows)
    assert {name: held(project, name) for name in files} == {n: counted(rows) for n, rows in files.items()}


def test_a_trace_in_a_split_gains_no_group(project, load):
    rows = [{"question": f"Q{n}", "answer": "A"} for n in range(40)]
    load(
        "labelled", [each | {"label": ["pass", "fail"][n % 2]} for n, each in enumerate(rows)], label="label"
    )
    project.split("m")
    load("production", [each | {"group": "one", "model": "v1"} for each in rows])
    assert {(trace.group, trace.model) for trace in traces_in(project, "production")} == {("", "v1")}


def test_a_log_is_not_doubled_once_an_earlier_batch_is_deleted(project, load):
    load("old", [row(day=1)])
    load("new", [row(day=2)])
    with project.write() as db:
        deletion.delete_batch(db, batches.named(db, "old"))
    assert load("new", [row(day=2)]).added == 0


@pytest.mark.parametrize("stored_earlier", [True, False])
def test_a_row_replaces_its_stand_in_only_in_a_batch_that_could_have_one(project, load, stored_earlier):
    load("v1", [row(model="v1", gpt="fail")], judge="j", verdict="gpt")
    load("v1", [row(model="v1")], batch="v2")
    if stored_earlier:
        with project.write() as db:
            db.execute(update(batches.batches).values(time="2026-03-01T00:00:00+00:00"))
    load("v2", [row(model="v2")] * 2)
    kept = [] if stored_earlier else [row(model="v1")]
    assert held(project, "v2") == counted([row(model="v2")] * 2 + kept)
    assert (tally(project, "v1"), tally(project, "v2")) == ((0, 1, 0), (0, len(kept), 2))


@pytest.mark.parametrize("days", [(None,) * 4, (1, 2, 3, 3)])
def test_every_recurring_row_gets_its_own_recorded_verdict(project, load, days):
    log = [row(day=day, gpt=gpt) for day, gpt in zip(days, ("fail", "pass", "fail", "fail"), strict=True)]
    for added in (4, 0):
        assert load("log", log, judge="j", verdict="gpt").added == added
        assert tally(project, "log") == (1, 3, 0)


def test_a_verdict_by_content_goes_to_every_copy_and_a_label_to_one(project, load, tmp_path):
    load("log", [row(day=day) for day in (1, 2, 3)] + [row("B")])
    assert load("verdicts", [row(gpt="fail")], judge="j", verdict="gpt").verdicts == 3
    load("picked", [row(label="fail"), row(day=3, label="fail")], label="label")
    assert (tally(project, "log"), sizes(project)) == ((0, 3, 1), {"log": 4})
    with project.read() as db:
        labelled = traces.by_id(db, [each["id"] for each in labels_of(project, tmp_path)])
    assert sorted(trace.time[:10] for trace in labelled.values()) == ["2026-03-01", "2026-03-03"]


def test_rows_with_no_time_find_the_same_copies_after_more_have_come(project, load):
    load("monday", [row(day=day) for day in (1, 2, 3)])
    labels, verdicts = [row(label="fail")] * 2, [row(gpt="fail")] * 3
    load("picked", labels, label="label")
    load("judged", verdicts, judge="j", verdict="gpt", batch="judged")
    load("tuesday", [row(day=day) for day in range(4, 29)])
    assert load("picked", labels, label="label").labels == 0
    assert load("judged", verdicts, judge="j", verdict="gpt", batch="judged").batch_size == 3


def test_a_labellers_file_makes_a_batch_only_if_one_is_named(project, load):
    load("log", [row(), row("B")])
    twice = [row(label="fail", index=n) for n in range(2)]
    assert (load("picked", twice, label="label").labels, sizes(project)) == (1, {"log": 2})
    load("picked", twice, label="label", batch="named")
    assert sizes(project) == {"log": 2, "named": 2}


def test_a_log_with_verdicts_keeps_the_repeats_that_come_before_its_first_new_row(project, load):
    load("labelled", [row(label="fail")], label="label")
    load("log", [row(gpt="fail")] * 3 + [row("B", gpt="pass")], judge="j", verdict="gpt")
    assert tally(project, "log") == (1, 3, 0)


@pytest.mark.parametrize("stored", [True, False])
def test_a_row_for_each_labeller_is_one_trace_whenever_they_labelled(project, load, stored):
    if stored:
        load("long", [row(answer, 9) for answer in "AB"])
    long = [
        row(answer, day, annotator=name, seconds=day, label="fail")
        for day, name in enumerate(("ann", "bo"), 1)
        for answer in "AB"
    ]
    result = load("long", long, label="label")
    assert (result.added, result.labels, sizes(project)) == (0 if stored else 2, 4, {"long": 2})
    assert load("long", long[::-1], label="label").labels_known == 4


def test_the_rows_of_two_labellers_are_one_trace_however_far_apart(project, load, monkeypatch):
    monkeypatch.setattr(loading, "_LARGE_CHUNK", 3)
    long = [
        row(answer, day, annotator=name, label="fail")
        for day, name in enumerate(("ann", "bo"), 1)
        for answer in "ABCD"
    ]
    result = load("long", long, label="label")
    assert (result.added, result.labels, sizes(project)) == (4, 8, {"long": 4})


def test_a_row_for_each_criterion_is_still_one_trace(project, load):
    long = [
        row(answer, criterion=name, label=label)
        for answer in "AB"
        for name, label in (("tone", "pass"), ("facts", "fail"))
    ]
    with pytest.raises(WorkbenchError, match="a row for each 'criterion'"):
        load("long", long, label="label")
    for name in ("tone", "facts"):
        load("long", long, label="label", labeller=name, where={"criterion": name})
    assert sizes(project) == {"long": 2}


def test_the_summary_tells_of_a_shared_name_a_repeated_id_and_skipped_rows(load, tmp_path):
    load("answers", [row(id="a")])
    rows = [row(id="b"), row(id="b"), row("Changed", id="a")]
    result = load("answers", rows, skip_bad_rows=tmp_path / "bad.csv")
    assert result.summary.endswith(
        "1 from this file and 1 from earlier imports. Skipped 1 bad row. The batch lacks 1 row of the file."
    )
    assert "An earlier row has this id" in result.notes[0]
    assert "named 'answers' already" in result.notes[1]


USER = {"role": "user", "content": "Q"}
CRASHES = {
    "table": {"question": "Q", "answer": None},
    "chat": {"messages": [USER]},
    "API log": {"request": {"messages": [USER]}, "response": {"error": {"message": "Overloaded"}}},
    "API log with no response": {"request": {"messages": [USER]}, "response": None},
    "LangSmith": {"run_type": "chain", "inputs": {"question": "Q"}, "outputs": None, "error": "Timeout"},
    "Langfuse": {"id": None, "input": "Q", "output": None, "projectId": "p"},
    "promptfoo": {"promptIdx": 0, "vars": {"question": "Q"}, "error": "Timeout"},
    "flexeval": {"lm_prompt": "Q", "lm_output": None},
    "AlpacaEval": {"instruction": "Q", "output_2": None},
}


@pytest.mark.parametrize("tool", CRASHES)
def test_crashes_are_rows_of_the_batch(sqlite_project, tmp_path, tool):
    result = sqlite_project.import_file(write(tmp_path, "log", [CRASHES[tool]] * 3))
    assert (result.batch_size, result.no_answer) == (3, 3)


def test_a_crash_may_leave_the_answer_out_even_in_the_first_row(project, load):
    crash = {"question": "Q", "error": "Timeout"}
    result = load("log", [crash, row(), crash, row("")])
    assert (result.batch_size, result.no_answer) == (4, 3)


def test_a_crash_is_not_the_stored_answer_under_its_id(load):
    load("v1", [row(id="a")])
    with pytest.raises(WorkbenchError, match="differs in its answer"):
        load("v2", [row(None, id="a", gpt="fail")], judge="j", verdict="gpt")


def test_known_labels_become_hunted_once_withdrawn(project, load, tmp_path):
    file = [row(label="fail")]
    load("found", file, label="label")
    assert "withdraw them" in load("found", file, label="label", hunted=True).notes[-1]
    project.withdraw_labels("m", "imported")
    load("found", file, label="label", hunted=True)
    assert [each["queue"] for each in labels_of(project, tmp_path)] == ["hunted"]


def test_hunted_labels_say_so_unless_the_file_knows_better(project, load, tmp_path):
    load("log", [row(id=id_) for id_ in "abc"])
    queues = {"a": "", "b": "import", "c": "audit"}
    file = [
        {"id": id_, "label": "fail", "queue": queue, "criteria_version": 1} for id_, queue in queues.items()
    ]
    load("found", file, label="label", hunted=True)
    found = {each["id"]: each["queue"] for each in labels_of(project, tmp_path)}
    assert found == {"a": "hunted", "b": "hunted", "c": "audit"}
    with pytest.raises(WorkbenchError, match="--hunted is about labels"):
        load("log", [row(id="a")], hunted=True)
