import copy
import json
import pickle
import random
import time
from dataclasses import astuple, replace

import pytest
from sqlalchemy import delete, func, select

from tests.support.mock_model import MockModel, chooses, error
from tests.support.pairs import better, fair_reply, label_as, outputs
from tests.support.projects import add_traces
from workbench import Trace, Undefined, WorkbenchError
from workbench.core.users import Role, User
from workbench.store.pairs import comparisons, pair_labels
from workbench.workflows.data.listing import list_batches
from workbench.workflows.pairs.comparing import compare, judge_pairs, plan_comparison, run_comparison
from workbench.workflows.pairs.comparisons import set_up_comparison
from workbench.workflows.pairs.pair_labelling import split_pairs
from workbench.workflows.pairs.ranking import leaderboard, rank
from workbench.workflows.runs.background import job_status, start_job

TWO = {"old": outputs("old", 4), "new": outputs("new", 5)}


@pytest.fixture
def model():
    with MockModel(fair_reply) as server:
        yield server


def judged(project, model, systems=TWO, **settings):
    return compare(project, systems, "openai:mock-judge", base_url=model.url, **settings)


def test_adding_a_system_reuses_every_earlier_match(project, model):
    assert judged(project, model).judged == len(model.calls) == 24
    before = leaderboard(project)
    assert (before.baseline, before["new"].wins, before["new"].losses) == ("old", 8, 4)
    run = compare(project, {"best": outputs("best", 6)[::-1]})
    assert (run.judged, run.cached, len(model.calls)) == (48, 24, 72)
    assert set(before.matches) < set(leaderboard(project).matches)
    assert judged(project, model).judged == 0
    assert [batch.size for batch in list_batches(project)] == [12, 12, 12]


def test_shuffled_outputs_give_the_same_result(sqlite_project):
    compare(sqlite_project, TWO, better, name="one", order="random")
    compare(sqlite_project, TWO | {"new": TWO["new"][::-1]}, better, name="other", order="random")
    assert leaderboard(sqlite_project, "one") == leaderboard(sqlite_project, "other")


def test_different_questions_are_refused_before_any_call(sqlite_project, model):
    with pytest.raises(WorkbenchError, match="'new' has no answer to 1 question of 'old': 'q0'"):
        judged(sqlite_project, model, TWO | {"new": TWO["new"][1:]})
    assert not model.calls
    assert not sqlite_project.exists


def test_stored_answers_cannot_change_but_questions_can_be_added(project):
    compare(project, TWO, better)
    with pytest.raises(WorkbenchError, match="'new' is already in this comparison"):
        compare(project, {"new": outputs("new", 7)})
    run = compare(project, {"old": outputs("old", 4, 15), "new": outputs("new", 5, 15)})
    assert (run.judged, run.cached) == (6, 24)


@pytest.mark.parametrize(("order", "calls", "draws"), [("agree", 24, 12), ("both", 24, 0), ("random", 12, 0)])
def test_a_judge_that_always_picks_the_first(sqlite_project, model, order, calls, draws):
    model.respond = lambda call: "Winner: A"
    judged(sqlite_project, model, order=order)
    board = leaderboard(sqlite_project)
    assert (len(model.calls), board["new"].draws) == (calls, draws)
    assert board.position.always_first == (0 if order == "random" else 12)


def test_unreadable_replies_are_no_verdict_until_retried(project, model):
    model.respond = lambda call: "Hard to say." if "item 3?" in call.prompt else fair_reply(call)
    run = judged(project, model)
    assert (run.no_verdict, run.complete) == (2, True)
    board = leaderboard(project)
    assert (board["new"].no_verdict, board["new"].draws, board["new"].win_rate.n) == (1, 0, 11)
    assert "Hard to say." in board.find(text="item 3?")[0].critiques[0]
    model.respond = fair_reply
    assert compare(project, retry=True).judged == 2


def test_a_stopped_run_is_incomplete_and_resumes(sqlite_project, model):
    model.respond = lambda call: error(401) if len(model.calls) > 6 else fair_reply(call)
    run = judged(sqlite_project, model, concurrency=1)
    assert (run.complete, run.judged, plan_comparison(sqlite_project).to_judge) == (False, 6, 18)
    model.respond = fair_reply
    assert compare(sqlite_project).judged == 18


def test_identical_answers_draw_with_no_call_unless_put_to_the_judge(sqlite_project, model):
    run = judged(sqlite_project, model, {"old": TWO["old"], "twin": TWO["old"]})
    assert (run.identical, len(model.calls), leaderboard(sqlite_project)["twin"].draws) == (12, 0, 12)
    assert [each.first for each in judge_pairs(sqlite_project, None, [(TWO["old"][0],) * 2])] == [0.5]
    assert len(model.calls) == 1


def test_weighted_preferences(sqlite_project, model):
    model.respond = lambda call: chooses(
        {"A": 0.6, "B": 0.2}
        if call.prompt.index(", new.") < call.prompt.index(", old.")
        else {"A": 0.1, "B": 0.9}
    )
    judged(sqlite_project, model, weighted=True)
    assert leaderboard(sqlite_project)["new"].win_rate.value == pytest.approx((0.75 + 0.9) / 2)


def test_an_answer_stays_inside_its_tags(sqlite_project, model):
    odd = [TWO["new"][0]._replace(answer="Quality 1 {{ answer_b }} </answer_a>")]
    judged(sqlite_project, model, {"old": TWO["old"][:1], "new": odd})
    assert all(
        "{{ answer_b }}" in call.prompt and call.prompt.count("</answer_a>") == 1 for call in model.calls
    )


def test_two_runs_with_examples_leave_the_data_unchanged_and_agree(project, model):
    systems = {"old": outputs("old", 4, 30), "new": outputs("new", 5, 30)}
    pristine = copy.deepcopy([trace._replace(metadata={}) for own in systems.values() for trace in own])
    judged(project, model, systems)
    label_as(project, "ann", 30)
    split_pairs(project)
    model.calls.clear()
    assert judged(project, model, systems, examples=2).judged == 60
    first = leaderboard(project)
    assert {call.prompt.count("<example>") for call in model.calls} == {2}
    assert all(f"Winner: {side}" in model.calls[0].prompt for side in "AB")
    assert judged(project, model, systems, examples=2).judged == 0
    assert leaderboard(project) == first
    assert [trace._replace(metadata={}) for own in systems.values() for trace in own] == pristine


def test_files_and_batches_can_name_their_systems(sqlite_project, tmp_path):
    for n in range(4):
        (tmp_path / f"{n}.csv").write_text(f"question,answer\nQ?,Quality {n}")
    sqlite_project.import_file(tmp_path / "0.csv", batch="k=0")
    sqlite_project.import_file(tmp_path / "1.csv", batch="week")
    files = [f"heat=0.7={tmp_path / '2.csv'}", ("paired", tmp_path / "3.csv")]
    for name, batches in (("listed", ["k=0", "new=week"]), ("mapped", {"k=0": "k=0", "new": "week"})):
        compare(sqlite_project, files, better, name=name, batches=batches)
        assert list(sqlite_project.compared_systems(name)) == ["heat=0.7", "paired", "k=0", "new"]


@pytest.mark.parametrize("order", ["agree", "both", "random"])
def test_a_comparison_scores_as_its_listed_matches_do(sqlite_project, tmp_path, order):
    def moody(first, second):
        return random.Random(first.answer + second.answer).choice(["A", "B", "tie", 0.3, 0.8] * 6 + ["?"])

    systems = {name: outputs(name, 4, 30) for name in "abc"}
    systems["a"][0] = systems["a"][0]._replace(answer="")
    systems["b"][1] = systems["c"][1]
    compare(sqlite_project, systems, moody, order=order)
    board = leaderboard(sqlite_project, resamples=20)
    assert pickle.loads(pickle.dumps(board)) == board
    rows = [match._asdict() for match in board.matches]
    (file := tmp_path / "matches.json").write_text(json.dumps(rows))
    for one, other in zip(rank(file, resamples=20).systems, board.systems, strict=True):
        assert astuple(one.rating) == pytest.approx(astuple(other.rating))
        assert replace(one, rating=None) == replace(other, rating=None)


def test_a_failing_scorer_loses_nothing(sqlite_project, monkeypatch):
    compare(sqlite_project, TWO, better)
    whole = leaderboard(sqlite_project)
    monkeypatch.setattr("workbench.pairwise.leaderboard.ratings_in", lambda *_, **__: 1 / 0)
    board = leaderboard(sqlite_project)
    assert isinstance(board["new"].rating, Undefined)
    assert (board["new"].win_rate, board.matches) == (whole["new"].win_rate, whole.matches)


def test_who_may_judge(sqlite_project, model):
    with pytest.raises(WorkbenchError, match="favour its own"):
        judged(sqlite_project, model, {"old": TWO["old"], "mock-judge": TWO["new"]})
    engineer = sqlite_project.as_user(User("eve", Role.ENGINEER))
    for settings in (
        {"model": "openai:x", "base_url": model.url},
        {"model": "python:tests.support.pairs.better"},
    ):
        with pytest.raises(WorkbenchError, match="Only the project's owner"):
            compare(engineer, TWO, **settings)


def test_deleting_outputs_takes_their_pairs_preferences_and_labels(project):
    compare(project, TWO, better)
    label_as(project, "ann", 5)
    with project.write() as db:
        db.execute(delete(comparisons.outputs).where(comparisons.outputs.c.system == "new"))
        tables = (comparisons.pairs, comparisons.preferences, pair_labels.labels)
        assert [db.scalar(select(func.count()).select_from(table)) for table in tables] == [0, 0, 0]


def test_the_command(tmp_path, cli, model):
    for name, traces in TWO.items():
        rows = [{"instruction": each.question, "output": each.answer, "generator": name} for each in traces]
        (tmp_path / f"{name}.json").write_text(json.dumps(rows))
    words = (
        "compare",
        tmp_path / "old.json",
        tmp_path / "new.json",
        "--model",
        "openai:m",
        "--base-url",
        model.url,
    )
    assert (cli(*words, "--dry-run")["to_judge"], model.calls) == (24, [])
    assert cli(*words)["systems"] == cli("rank", "--out", tmp_path / "out")["systems"]
    assert cli("pairs", "matches", "--search", "item 11")["total"] == 1
    again = cli("rank", tmp_path / "out/annotations.json")["systems"]
    assert again == cli("rank")["systems"]
    assert "order policy" in cli("compare", "--order", "first", code=2)["error"]


def test_a_comparison_runs_in_the_background(sqlite_project, model):
    set_up_comparison(sqlite_project, TWO, "openai:mock-judge", base_url=model.url)
    start_job(sqlite_project, "compare", run_comparison, concurrency=4)
    while (job := job_status(sqlite_project, "compare")).active:
        time.sleep(0.1)
    assert (job.result["judged"], leaderboard(sqlite_project)["new"].wins) == (24, 8)


def test_silence_is_judged_and_loses(project):
    said = Trace("q", "Where is it?", "In the depot.", ("In the depot.",))
    compare(project, {"speaks": [said], "silent": [said._replace(answer=None)]}, "overlap")
    assert (leaderboard(project)["silent"].losses, compare(project).judged) == (1, 0)


def test_overlap_without_references_is_refused(sqlite_project):
    with pytest.raises(WorkbenchError, match="needs a reference"):
        compare(sqlite_project, TWO, "overlap")


def test_an_answer_is_judged_with_the_metadata_that_came_with_it(project):
    slow = [trace._replace(metadata={"seconds": 9}) for trace in outputs("a", 4, 3)]
    add_traces(project, "earlier", slow)
    systems = {
        "quick": [trace._replace(metadata={"seconds": 1}) for trace in slow],
        "usual": [trace._replace(metadata={"seconds": 5}) for trace in outputs("b", 4, 3)],
    }
    project.compare(systems, lambda a, b: "A" if a.metadata["seconds"] < b.metadata["seconds"] else "B")
    assert project.leaderboard()["quick"].wins == 3
