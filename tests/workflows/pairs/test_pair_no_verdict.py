"""Matches with no verdict, failed calls and missing answers, through the public names."""

import csv

import pytest
from sqlalchemy import update

from benchmarks.pair_no_verdict import (
    STRENGTHS,
    WORLDS,
    board_of,
    from_file,
    from_project,
    meets_targets,
    simulate,
)
from tests.support.mock_model import MockModel, error
from tests.support.pairs import better, fair_reply, label_as, outputs
from workbench import Undefined, WorkbenchError, rank
from workbench.reports.leaderboard import headline, standings_blocks
from workbench.reports.pair_check import pair_check_sections
from workbench.reports.text import as_text
from workbench.store.pairs import pair_seal
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.pairs.leaderboard_files import exported
from workbench.workflows.pairs.pair_labelling import PairChoice

SYSTEMS = {name: outputs(name, quality, 120) for name, quality in (("old", 4), ("new", 5), ("best", 6))}
TWO = {name: SYSTEMS[name] for name in ("old", "new")}


def item(trace):
    return int(trace.question.split()[-1].rstrip("?"))


def unreadable_losses(below):
    """No verdict on the poor answers of "new", among the first questions."""

    def judge(first, second):
        poor = any(each.answer.startswith("Quality 0") and "new" in each.answer for each in (first, second))
        return "Cannot say." if poor and item(first) < below else better(first, second)

    return judge


@pytest.mark.parametrize("world", WORLDS)
def test_recorded_matches_hold_the_truth(world):
    counts = simulate(from_file, world, runs=25, questions=150)
    assert meets_targets(counts, 25), counts
    assert counts["figure"] == 0 if world.startswith("90%") else counts["figure"] >= 23


@pytest.mark.parametrize("world", WORLDS)
def test_a_comparison_gives_the_figures_of_its_recorded_matches(world):
    judged, recorded = (board_of(source, world, 0, 100) for source in (from_project, from_file))
    assert judged.unranked == recorded.unranked
    for name in STRENGTHS.keys() - set(judged.unranked):
        one, other = judged[name], recorded[name]
        assert one.rating.value == pytest.approx(other.rating.value)
        if name != "base":
            assert one.win_rate == other.win_rate


def test_a_system_whose_losses_have_no_verdict_gets_no_figure_and_no_rank(sqlite_project):
    sqlite_project.compare(SYSTEMS, unreadable_losses(120))
    board = sqlite_project.leaderboard()
    new = board["new"]
    for figure in (new.win_rate, new.discrete_win_rate, new.length_controlled, new.rating, new.rank_range):
        assert "80 of its 240 matches have no verdict" in figure.reason
    assert ([each.name for each in board.systems], board.unranked) == (["best", "old", "new"], ["new"])
    assert (board["best"].rank_range, board["old"].rank_range) == ((1, 2), (2, 3))
    assert "No leader can be named" in headline(board).text
    assert board.head_to_head == {"best": {"old": 2 / 3}, "old": {"best": 1 / 3}, "new": {}}
    rows = csv.DictReader(exported(board, "leaderboard.csv").decode().splitlines())
    assert {row[""]: row["win_rate"] for row in rows}["new"] == ""


def test_a_few_no_verdicts_widen_every_interval_to_the_whole_truth(sqlite_project):
    sqlite_project.compare(TWO, better, name="whole")
    sqlite_project.compare(TWO, unreadable_losses(30), name="gaps")
    whole, gaps = (sqlite_project.leaderboard(name) for name in ("whole", "gaps"))
    assert gaps["new"].win_rate.value == pytest.approx(80 / 110)
    assert gaps["new"].win_rate.low == pytest.approx(whole["new"].win_rate.low)
    assert gaps["new"].rating.low < whole["new"].rating.low + 3
    assert gaps.position.consistency.low < 110 / 120 < whole.position.consistency.low


def test_failed_calls_and_unjudged_pairs_are_work_to_do(sqlite_project):
    with MockModel(lambda call: error(401) if len(model.calls) > 50 else fair_reply(call)) as model:
        sqlite_project.compare(TWO, "openai:mock-judge", base_url=model.url, concurrency=1)
        board = sqlite_project.leaderboard()
        assert (board.unjudged, board.no_verdict, board["new"].unjudged, len(board.matches)) == (
            95,
            0,
            95,
            25,
        )
        for figure in (board["new"].win_rate, board["new"].rank_range, board.position.consistency):
            assert "Run the comparison again" in figure.reason
        assert "%" not in as_text(standings_blocks(board))
        model.respond = fair_reply
        sqlite_project.compare()
    assert sqlite_project.leaderboard()["new"].win_rate.value == pytest.approx(2 / 3)


def test_a_missing_answer_loses_whatever_the_judge_would_say(project):
    crashed = [trace._replace(answer=None) if at < 30 else trace for at, trace in enumerate(TWO["new"])]
    assert project.compare(TWO | {"new": crashed}, lambda a, b: "tie").judged == 180
    board = project.leaderboard()
    assert (board["new"].losses, board["new"].draws) == (30, 90)
    assert "gave no answer" in board.find(text="item 3?")[0].critiques[0]


def test_a_file_with_one_side_s_answers_forfeits_nothing(tmp_path):
    (file := tmp_path / "a.csv").write_text("model_a,model_b,winner,answer_b\nx,y,a,Hi\nx,y,,Hi")
    assert (rank(file)["y"].wins, rank(file)["y"].no_verdict) == (0, 1)


def labelled(project, judge, **settings):
    project.compare(TWO, judge, **settings)
    label_as(project, "ann", 120)
    project.split_pairs()


def test_a_check_asks_again_for_empty_replies_and_opens_test_only_for_something_new(sqlite_project):
    project = sqlite_project
    with MockModel(lambda call: "") as model:
        labelled(project, "openai:mock", base_url=model.url)
        with pytest.raises(WorkbenchError, match=r"stays sealed.*empty replies"):
            project.check_pair_judge(on="test")
        model.respond = lambda call: "I cannot tell." if "Quality 0" in call.prompt else fair_reply(call)
        assert project.check_pair_judge(on="test").analysis.no_verdict > 0
        assert project.check_pair_judge(on="test", retry=True).test_openings == 1
        model.respond = fair_reply
        check = project.check_pair_judge(on="test", retry=True)
    assert (check.analysis.no_verdict, check.test_openings) == (0, 2)


def test_a_check_whose_calls_fail_leaves_test_sealed_and_resumes(project):
    failing = [True]

    def judge(first, second):
        if failing and item(first) >= 40:
            raise ConnectionError("500")
        return better(first, second)

    labelled(project, judge)
    with pytest.raises(WorkbenchError, match=r"nothing was opened.*it resumes"):
        project.check_pair_judge(on="test")
    assert project.pair_split_status().test_openings == []
    assert isinstance(project.standing_pair_check(), Undefined)
    dev = project.standing_pair_check(on="dev")
    assert "not judged yet" in as_text(pair_check_sections(dev)[0].blocks)
    for figure in (dev.analysis.agreement, dev.systems[0].corrected, dev.prefers_first.judge):
        assert isinstance(figure, Undefined)
    failing.clear()
    assert project.check_pair_judge(on="test").analysis.agreement.value == 1


def test_experts_labels_give_the_win_rate_that_the_judge_cannot(sqlite_project):
    labelled(sqlite_project, unreadable_losses(120))
    check = sqlite_project.check_pair_judge(on="test")
    new = {each.name: each for each in check.systems}["new"]
    assert "no verdict" in check.analysis.agreement.reason
    assert "no verdict" in new.win_rate.reason
    assert new.corrected.low < 2 / 3 < new.corrected.high < 0.9


def test_skipping_a_system_s_losses_gives_it_no_corrected_rate_until_they_are_labelled(project):
    project.compare(TWO, better)
    choices = []
    for pair in project.pairs_to_label(client=ClientState("tab", 120)):
        skips = unreadable_losses(120)(pair.left, pair.right) == "Cannot say."
        choices.append(
            PairChoice(pair.id, pair.id, "skip" if skips else better(pair.left, pair.right).lower())
        )
    project.label_pairs(None, choices)
    project.pairs_to_label(client=ClientState("tab", 0))
    project.split_pairs()
    assert "skipped 40 of its 120" in project.check_pair_judge().systems[0].corrected.reason
    label_as(project, "bob", 120)
    project.split_pairs()
    corrected = project.check_pair_judge().systems[0].corrected
    assert corrected.low < 2 / 3 < corrected.high


def test_one_order_alone_is_no_verdict_on_a_pair(sqlite_project):
    labelled(sqlite_project, lambda a, b: "?" if "new" in a.answer else better(a, b), order="both")
    analysis = sqlite_project.check_pair_judge().analysis
    assert analysis.no_verdict == analysis.pairs


@pytest.mark.parametrize(("below", "stands"), [(0, True), (15, False)])
def test_a_stored_check_that_left_pairs_out_no_longer_stands(sqlite_project, below, stands):
    labelled(sqlite_project, unreadable_losses(below))
    assert sqlite_project.check_pair_judge(on="test") == sqlite_project.standing_pair_check()
    with sqlite_project.write() as db:
        stored = db.execute(pair_seal.openings.select()).one().result
        del stored["bounds_unknown"], stored["unjudged"]
        db.execute(update(pair_seal.openings).values(result=stored))
    assert isinstance(sqlite_project.standing_pair_check(), Undefined) != stands
