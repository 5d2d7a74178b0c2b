import json


def test_import_list_and_export(cli, tmp_path):
    rows = [
        {"n": n, "in": {"text": f"Q{n}"}, "out": "A", "docs": ["D"], "has_error": n % 2, "kind": "x"}
        for n in range(3)
    ]
    (file := tmp_path / "week.jsonl").write_text("\n".join(map(json.dumps, [*rows, rows[0] | {"kind": "y"}])))
    words = ["import", file, "--id", "n", "--question", "in.text", "--answer", "out", "--context", "docs"]
    words += ["--where", "kind=x", "--label", "has_error", "--labeller", "ann"]
    cli("mode", "add", "tone", "--definition", "Rude.")
    assert "--pass-value" in cli(*words, code=2)["error"]
    assert cli("batches")["batches"] == []
    result = cli(*words, "--pass-value", "0")
    assert (result["added"], result["known"], result["labels"], result["columns"]["context"]) == (
        3,
        0,
        3,
        "docs",
    )
    assert [(batch["name"], batch["size"]) for batch in cli("batches")["batches"]] == [("week", 3)]
    out = tmp_path / "labels.jsonl"
    assert cli("export", "labels", "--out", out)["rows"] == 3
    labels = {
        row["id"]: (row["label"], row["labeller"]) for row in map(json.loads, out.read_text().splitlines())
    }
    assert labels == {"0": ("pass", "ann"), "1": ("fail", "ann"), "2": ("pass", "ann")}


def test_a_missing_file_is_bad_input(cli, project, tmp_path):
    assert "no such file" in cli("import", tmp_path / "none.csv", code=2)["error"]
    assert not project.exists


def test_hunted_marks_the_imported_labels(cli, tmp_path):
    (file := tmp_path / "found.csv").write_text("question,answer,label\nQ,A,fail\n")
    cli("mode", "add", "tone", "--definition", "Rude.")
    cli("import", file, "--label", "label", "--hunted")
    cli("export", "labels", "--out", tmp_path / "labels.jsonl")
    assert json.loads((tmp_path / "labels.jsonl").read_text())["queue"] == "hunted"
