"""New traces with verdicts take a shorter way through an import, which must end in the same place."""

import json

import pytest

ROWS = [
    {"id": f"t{n}", "question": f"Q{n}", "answer": "A", "gpt": verdict, "gpt_critique": f"Because {n}"}
    for n, verdict in enumerate(["pass", "fail", "", "pass", "unsure"] * 50)
]


def import_rows(project, file, rows, **options):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return project.import_file(file, batch="week", **options)


def exported(project, judge, file):
    project.export("verdicts", file, judge=judge)
    rows = map(json.loads, file.read_text().splitlines())
    return {row["id"]: (row["verdict"], row["no_verdict"], row["critique"]) for row in rows}


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("known", [0, 120])
def test_verdicts_are_the_same_whether_their_traces_are_new_or_stored(project, tmp_path, with_ids, known):
    rows = [{name: cell for name, cell in row.items() if with_ids or name != "id"} for row in ROWS]
    project.add_mode("wrong", "It is wrong.")
    if known:
        import_rows(project, tmp_path / "some.jsonl", rows[:known], judge="early", verdict="gpt")
    first = import_rows(project, tmp_path / "all.jsonl", rows, judge="first", verdict="gpt")
    second = import_rows(project, tmp_path / "all.jsonl", rows, judge="second", verdict="gpt")

    assert (first.added, second.added) == (250 - known, 0)
    for result in (first, second):
        assert (result.verdicts, result.failing_verdicts, result.no_verdict) == (150, 50, 100)
    out = tmp_path / "out.jsonl"
    assert exported(project, "first", out) == exported(project, "second", out)
    assert ("fail", None, "Because 246") in exported(project, "first", out).values()
    for judge in ("first", "second"):
        observed = project.estimate(judge, "week").observed
        assert (observed.n, observed.value) == (150, pytest.approx(2 / 3))
