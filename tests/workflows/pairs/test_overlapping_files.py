import json
import random

import pytest

from tests.support.pairs import better, outputs
from workbench import WorkbenchError, rank, write_leaderboard
from workbench.formats.scores import read_ratings
from workbench.formats.writing import write_rows


def votes(seed, size=60, **shared):
    winners = random.Random(seed).choices(["model_a", "model_b"], k=size)
    return [
        {"question_id": f"q{n}", "model_a": "old", "model_b": "new", "winner": winner} | shared
        for n, winner in enumerate(winners)
    ]


@pytest.fixture
def ranked(tmp_path):
    def rank_rows(*tables):
        paths = [tmp_path / f"{n}{('.csv', '.jsonl', '.xlsx')[n]}" for n in range(len(tables))]
        for path, rows in zip(paths, tables, strict=True):
            write_rows(path, list(rows[0]), [list(row.values()) for row in rows])
        return rank(paths, resamples=50)

    return rank_rows


def test_a_match_in_several_files_counts_once(ranked):
    rows = votes(1)
    alone = ranked(rows)
    for files in ([rows, rows[::-1], rows], [rows[:40], rows[25:]], [rows[10:20], rows]):
        board = ranked(*files)
        assert (len(board.matches), board.repeated) == (60, sum(map(len, files)) - 60)
        assert board.systems == alone.systems


def test_our_own_export_is_a_copy(tmp_path):
    (file := tmp_path / "votes.jsonl").write_text("\n".join(map(json.dumps, votes(1))))
    write_leaderboard(rank(file, baseline="new", resamples=1), export := tmp_path / "annotations.json")
    assert len(rank([file, export], resamples=1).matches) == 60


def test_real_repeated_votes_all_count(ranked):
    other_order = [
        row | {"model_a": "new", "model_b": "old", "winner": "old" if row["winner"] == "model_a" else "new"}
        for row in votes(1)
    ]
    for files in (
        [votes(1) * 2],
        [votes(1), votes(2)],
        [votes(1), other_order],
        [votes(1, labeller="ann"), votes(1, labeller="bo")],
        [votes(1, answer_a="One sample."), votes(1, answer_a="Another.")],
        [votes(1, question_id=""), votes(2, question_id="")],
    ):
        assert len(ranked(*files).matches) == 120


def test_a_corrected_copy_is_refused(ranked):
    rows = votes(1)
    with pytest.raises(WorkbenchError, match="agree on 59 of the 60"):
        ranked(rows, [rows[0] | {"winner": "tie"}, *rows[1:]])


def test_overlap_without_questions_is_refused(ranked):
    rows = votes(1, 100, question_id="")
    for files in ([rows, rows[::-1]], [rows[:60], rows], [rows[30:], rows[:70]], [rows, rows[20:60]]):
        with pytest.raises(WorkbenchError, match="seem to hold the same matches"):
            ranked(*files)
    one_sided = votes(1, 100, question_id="", winner="model_a")
    assert len(ranked(one_sided, one_sided[:50]).matches) == 150


def test_a_copy_of_pair_labels_adds_none(sqlite_project, tmp_path):
    sqlite_project.set_up_comparison({name: outputs(name, 4) for name in ("old", "new")}, better)
    rows = [list(row.values()) for row in votes(1, 12)]
    write_rows(first := tmp_path / "a.csv", list(votes(1)[0]), rows * 2)
    write_rows(second := tmp_path / "b.jsonl", list(votes(1)[0]), rows[::-1])
    assert [sqlite_project.import_pair_labels(file) for file in (first, second)] == [12, 0]


def test_an_experts_repeated_rating_counts_once(tmp_path):
    (file := tmp_path / "r.csv").write_text("id,annotator,rating\n" + "t,ann,4\nt,bo,4\nt,cy,2\n" * 2)
    assert read_ratings(file, None) == {"t": ["4", "4", "2"]}
