"""Importing a file again that release 0.2.0 imported. Each case holds a row and what 0.2.0 stored for it."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.released import copy_to_postgres, unpack
from workbench import Project, WorkbenchError, read_traces
from workbench.core.traces import Message, Trace
from workbench.store.data import batches, traces
from workbench.store.judges import judge_versions, outcomes

Q, A, TIME = "Can I return a lamp?", "Yes, within 30 days.", "2026-05-01T10:00:00+00:00"
LANGFUSE = {"id": "t1", "projectId": "p", "timestamp": TIME, "input": Q}
AS_REPR = repr({"role": "assistant", "content": A})
IN_TEST = "fine10"  # a trace of the released project's test split


def chat(*contents):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(contents)]


def with_image(data):
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    return {"messages": chat([{"type": "text", "text": Q}, image], A)}


THANKS = Trace("", "Thanks", None, history=(Message("user", Q), Message("assistant", A)))
SETUP = {"task": {"instruction": "Play Ann.", "outputs": ["42"]}}
CASES = {
    "an image": (with_image("AAAA"), {}, Trace("", Q, A)),
    "a closing turn": ({"messages": chat(Q, A, "Thanks")}, {}, THANKS),
    "an empty last reply": ({"messages": chat(Q, A, "Thanks", "")}, {}, THANKS),
    "a message as text": (LANGFUSE | {"output": AS_REPR}, {}, Trace("t1", Q, AS_REPR, time=TIME)),
    "the same with no id": (LANGFUSE | {"output": AS_REPR}, {"id": "none"}, Trace("", Q, AS_REPR, time=TIME)),
    "an array": (
        {"question": Q, "answer": A, "reference": "['Paris' 'City of Paris']"},
        {},
        Trace("", Q, A, references=("ParisCity of Paris",)),
    ),
    "a guessed answer": (
        {"id": "r1", "info": SETUP, "traj": chat(Q, A, "Thanks")},
        {"messages": "traj"},
        THANKS._replace(id="r1", answer="42"),
    ),
    "a column that was withheld": (
        {"question": Q, "answer": A, "return_reason": "Size"},
        {},
        Trace("", Q, A),
    ),
}


@pytest.fixture
def upgraded(request, tmp_path, monkeypatch):
    """Open the released project, with one more trace in its batch `production`, which its judge passed."""
    monkeypatch.chdir(tmp_path)  # where a Postgres project is backed up
    on_postgres = getattr(request, "param", "") == "postgres"
    project = Project(request.getfixturevalue("postgres_url") if on_postgres else tmp_path)

    def open_with(trace):
        row, file = traces.encode(trace), unpack("0001", tmp_path)
        result = "no_answer" if trace.answer is None else "pass"
        with closing(sqlite3.connect(file)) as db, db:
            db.execute("INSERT OR REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?)", row)
            db.execute("INSERT INTO members VALUES (2, ?)", row[:1])
            db.execute("UPDATE batches SET size = size + 1 WHERE id = 2")
            db.execute(
                "INSERT OR REPLACE INTO outcomes VALUES (?, 1, ?, '', '', NULL, 'mock')", (row[0], result)
            )
            db.execute(
                "INSERT INTO tallies VALUES (1, 2, ?, 'mock', 1) ON CONFLICT DO UPDATE SET n = n + 1",
                (result,),
            )
        if on_postgres:
            copy_to_postgres(file, project.location)
        return project, row[1]

    yield open_with
    project.engine.dispose()


@pytest.fixture
def file_of(tmp_path):
    def write(*rows):
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / "rows.jsonl"

    return write


def stored(project, id_):
    with project.read() as db:
        return traces.by_id(db, [id_])[id_]


def tally(project):
    with project.read() as db:
        return outcomes.tally(db, judge_versions.named(db, "gpt"), batches.named(db, "production"))


@pytest.mark.parametrize("case", CASES)
def test_the_trace_gets_todays_reading_and_is_never_doubled(upgraded, file_of, case):
    row, options, before = CASES[case]
    project, id_ = upgraded(before)
    for batch in ("other", "production", "third"):
        result = project.import_file(file_of(row), batch=batch, **options)
        assert (result.added, result.known) == (0, 1)
    [today], kept = read_traces(file_of(row), **options), stored(project, id_)
    assert (kept.answer, kept.content_hash, kept.metadata) == (
        today.answer,
        today.content_hash,
        today.metadata,
    )


@pytest.mark.parametrize("upgraded", ["sqlite", "postgres"], indirect=True)
def test_labels_stay_and_verdicts_on_the_earlier_text_go(upgraded, file_of, tmp_path):
    project, id_ = upgraded(Trace("", Q, A))
    project.add_label("refunds", id_, "pass", labeller="ann")
    rows = [with_image(data) | {"label": "pass"} for data in ("AAAA", "BBBB")]
    result = project.import_file(file_of(*rows), label="label", labeller="ann")
    assert (result.reread, result.added, result.labels, result.labels_known) == (1, 1, 1, 1)
    assert (tally(project).unjudged, tally(project).passed) == (1, 15)
    assert not project.validation_of("gpt").stale
    assert project.import_file(file_of(*rows), label="label", labeller="ann").added == 0


def test_a_validation_on_a_trace_that_is_read_again_goes_stale(upgraded, file_of):
    project, _ = upgraded(Trace(IN_TEST, Q, A))
    assert not project.validation_of("gpt").stale
    project.import_file(file_of({"id": IN_TEST} | with_image("AAAA")))
    assert "reads some of its test traces differently" in project.validation_of("gpt").stale


@pytest.mark.parametrize("upgraded", ["sqlite", "postgres"], indirect=True)
def test_a_trace_that_ends_in_thanks_gains_its_answer_and_waits_for_a_verdict(upgraded):
    project, id_ = upgraded(THANKS._replace(id=IN_TEST))
    trace = stored(project, id_)
    assert (trace.question, trace.answer, trace.content_hash) == (Q, A, THANKS.content_hash)
    assert (tally(project).unjudged, tally(project).no_verdict) == (1, 0)
    assert "reads some of its test traces differently" in project.validation_of("gpt").stale


def test_a_marked_step_keeps_the_text_that_it_counts(upgraded, file_of):
    project, id_ = upgraded(Trace("", Q, A))
    project.add_label("refunds", id_, "fail", labeller="ann", reason="No.", step=2)
    result = project.import_file(file_of(with_image("AAAA")))
    assert (result.added, result.reread, stored(project, id_).attachments) == (0, 0, ())
    assert "keeps that reading" in " ".join(result.notes)


OTHER_TRACES = {
    "another answer": ({"messages": chat(Q, A + " Not gifts.")}, {}),
    "the old answer as the expected one": ({"messages": chat(Q, "No."), "info": {"expected": A}}, {}),
    "a later turn": ({"messages": chat(Q, A, "And a rug?", "No.")}, {}),
    "an earlier turn": ({"messages": chat("Hello", "Hi.", Q, A)}, {}),
    "another system prompt": ({"messages": [{"role": "system", "content": "Be kind."}, *chat(Q, A)]}, {}),
    "another column": ({"question": Q, "by": {"a": A, "b": "No."}}, {"answer": "by.b"}),
    "a tool's other answer": (LANGFUSE | {"output": "No.", "metadata": {"expected": A}}, {}),
}


@pytest.mark.parametrize("case", OTHER_TRACES)
@pytest.mark.parametrize("id_", ["t1", ""])
def test_another_trace_is_still_a_conflict_or_a_new_trace(upgraded, file_of, case, id_):
    row, options = OTHER_TRACES[case]
    project, stored_id = upgraded(Trace(id_, Q, A))
    if id_:
        with pytest.raises(WorkbenchError, match="conflict: the id 't1'"):
            project.import_file(file_of(row | {"id": id_}), **options)
    else:
        assert project.import_file(file_of(row), id="none", **options).added == 1
    assert stored(project, stored_id)[1:] == Trace("", Q, A)[1:]


def test_the_earlier_words_are_a_trace_of_their_own_beside_the_one_that_was_read_again(upgraded, file_of):
    project, id_ = upgraded(Trace("", Q, A))
    rows = [with_image("AAAA"), {"messages": chat(Q, A)}]
    assert [project.import_file(file_of(*rows)).added for _ in range(2)] == [1, 0]
    assert stored(project, id_).attachments
    assert project.import_file(file_of(rows[1] | {"time": TIME}), batch="later").added == 1


def test_a_repeated_row_gains_its_own_trace_only_once(upgraded, file_of):
    project, _ = upgraded(Trace("", Q, A))
    file = file_of(with_image("AAAA"), with_image("AAAA"))
    assert [project.import_file(file).added for _ in range(2)] == [1, 0]
