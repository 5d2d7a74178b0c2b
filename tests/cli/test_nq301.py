import csv
import json
from collections import Counter, defaultdict

CELLS = {
    "failures_caught": ("fail", "fail"),
    "failures_missed": ("fail", "pass"),
    "false_alarms": ("pass", "fail"),
    "passes_confirmed": ("pass", "pass"),
}


def test_half_the_questions_calibrate_gpt4_for_the_other_half(cli, shared, tmp_path):
    rows = [json.loads(line) for line in (shared / "data/nq301/traces.jsonl").read_text().splitlines()]
    halves = {
        name: [row for row in rows if row["question_id"] % 2 == odd]
        for odd, name in enumerate(["even", "odd"])
    }
    cli("mode", "add", "wrong", "--definition", "The answer is not correct.")
    for name, half in halves.items():
        (file := tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, half)))
        labels = ["--label", "human"] * (name == "even")
        verdicts = ["--judge", "gpt4", "--verdict", "gpt4", "--critique", "gpt4_critique"]
        assert cli("import", file, "--group", "question_id", "--mode", "wrong", *labels, *verdicts)[
            "added"
        ] == len(half)
    cli("split", "wrong")
    validation = cli("validate", "gpt4")

    cli("export", "split", "--out", tmp_path / "split.csv")
    with (tmp_path / "split.csv").open(encoding="utf-8-sig") as file:
        part = {row["id"]: row["part"] for row in csv.DictReader(file)}
    parts_of_question = defaultdict(set)
    for row in halves["even"]:
        parts_of_question[row["question_id"]].add(part[row["id"]])
    assert {len(parts) for parts in parts_of_question.values()} == {1}
    in_test = Counter((row["human"], row["gpt4"]) for row in halves["even"] if part[row["id"]] == "test")
    assert {name: validation[name] for name in CELLS} == {name: in_test[cell] for name, cell in CELLS.items()}

    estimate = cli("estimate", "gpt4", "--batch", "odd")
    truth = sum(row["human"] == "pass" for row in halves["odd"]) / len(halves["odd"])
    assert estimate["corrected"]["low"] < truth < estimate["corrected"]["high"]
    assert estimate["headline"] == "corrected"
