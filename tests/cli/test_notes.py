import json

from typer.testing import CliRunner

from tests.support.mock_model import MockModel
from tests.support.projects import add_traces, made_up
from workbench.__main__ import app


def test_from_reading_to_a_failure_mode(project, cli, tmp_path):
    add_traces(project, "week", made_up("abcd"))
    first, second, third, fourth = (trace["id"] for trace in cli("note", "next", "--count", 4)["traces"])
    note = cli("note", "add", first, "Promised a refund.", "--step", 2)
    assert (note["id"], note["step"], note["found_by"]) == (1, 2, "random")
    cli("note", "add", second, "Curt.")
    cli("note", "edit", 2, "A refund again.")
    cli("note", "add", third, "A slip.")
    cli("note", "undo", third)
    cli("note", "fine", third)
    cli("note", "delete", cli("note", "add", fourth, "Another slip.")["id"])
    cli("note", "group", "Money", 1)
    assert cli("note", "suggest", 2) == {"groups": ["Money"]}
    cli("note", "group", "More money", 2)
    cli("note", "merge", "More money", "Money")
    assert cli("note", "rename", "Money", "Refunds")["notes"] == 2
    assert [row["text"] for row in cli("note", "list", "--group", "Refunds")["notes"]] == [
        "Promised a refund.",
        "A refund again.",
    ]
    listed = CliRunner().invoke(app, ["note", "list", "--size", "1", "--project", project.location]).output
    assert listed == f"1. owner on {first}, step 2 [Refunds]\n    Promised a refund.\n"
    words = CliRunner().invoke(app, ["note", "shares", "--project", project.location]).output
    assert "50% (15% to 85%)" in words
    assert "nothing left to read" in words
    assert cli("note", "export", "--out", tmp_path / "notes.xlsx")["rows"] == 4
    assert cli("note", "import", tmp_path / "notes.xlsx")["known"] == 4
    promotion = cli(
        "note", "promote", "Refunds", "--definition", "It promises one.", "--scope", "conversation"
    )
    assert (promotion["mode"]["scope"], promotion["to_confirm"]) == ("conversation", 2)
    assert "no note" in cli("note", "ungroup", 9, code=2)["error"]


def test_a_models_proposal_is_saved_only_with_accept(project, cli):
    add_traces(project, "week", made_up("a"))
    project.add_note("a", "Rude.")
    reply = json.dumps({"groups": [{"name": "Tone", "notes": [1]}], "definition": "It is rude."})
    with MockModel(lambda call: reply) as model:
        asking = ("--model", "openai:mock-judge", "--base-url", model.url)
        assert cli("note", "propose", *asking, "--dry-run")["calls"] == 1
        cli("note", "propose", *asking)
        assert project.list_groups() == []
        cli("note", "propose", *asking, "--accept")
        assert cli("note", "draft", "Tone", *asking)["definition"] == "It is rude."
    assert len(model.calls) == 2
