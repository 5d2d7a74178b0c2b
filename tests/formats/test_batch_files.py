"""A batch's requests and results lie in separate files, and join by `custom_id`."""

import json

import pytest

from workbench import Project, WorkbenchError, read_traces


def request(id_, question):
    return {"custom_id": id_, "body": {"model": "m", "messages": [{"role": "user", "content": question}]}}


def result(id_, answer):
    body = {"choices": [{"message": {"role": "assistant", "content": answer}}]}
    return {
        "id": f"batch_{id_}",
        "custom_id": id_,
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def failure(id_):
    return {"custom_id": id_, "response": {"status_code": 429, "body": {"error": {"message": "Slow down"}}}}


@pytest.fixture
def batch(tmp_path):
    def batch(**files):
        (tmp_path / "batch").mkdir()
        for name, rows in files.items():
            (tmp_path / "batch" / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / "batch"

    return batch


def test_every_request_is_a_trace_whatever_became_of_it(batch):
    folder = batch(
        errors=[failure("b"), failure("c")],
        input=[request(id_, f"{id_}?") for id_ in "abcd"],
        output=[result("c", "C"), result("a", "A")],
    )
    said = [trace[:3] for trace in read_traces(folder)]
    assert said == [("a", "a?", "A"), ("b", "b?", None), ("c", "c?", "C"), ("d", "d?", None)]


def test_anthropics_batches_are_read_too(batch):
    reply = {
        "type": "succeeded",
        "message": {"role": "assistant", "content": [{"type": "text", "text": "A"}]},
    }
    folder = batch(
        input=[{"custom_id": "a", "params": request("a", "Q")["body"]}],
        output=[{"custom_id": "a", "result": reply}],
    )
    assert [trace[:3] for trace in read_traces(folder)] == [("a", "Q", "A")]


def test_the_files_may_be_named_in_any_order(batch, tmp_path):
    folder = batch(input=[request("a", "Q"), request("b", "Q")], output=[result("a", "A")])
    imported = Project(tmp_path / "project").import_file([folder / "output.jsonl", folder / "input.jsonl"])
    assert (imported.added, imported.no_answer) == (2, 1)
    assert any("has no result" in note for note in imported.notes)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"input": [request("a", "Q")]}, "together with its file of results"),
        ({"output": [result("a", "A")]}, "together with its file of requests"),
        (
            {"input": [request("a", "Q")], "output": [result("b", "B")]},
            "output.jsonl, row 1: the result 'b' has no",
        ),
        (
            {"input": [request("a", "Q")], "x": [result("a", "A")], "y": [result("a", "B")]},
            "one batch at a time",
        ),
    ],
)
def test_what_cannot_be_joined_is_refused(batch, files, words):
    with pytest.raises(WorkbenchError, match=words):
        read_traces(batch(**files))
