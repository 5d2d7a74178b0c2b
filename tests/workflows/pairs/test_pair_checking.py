import pytest
from sqlalchemy import update

from tests.support.pairs import better, label_as, outputs
from workbench import Undefined, WorkbenchError
from workbench.core.labels import Part
from workbench.formats.tables.rows import read_rows
from workbench.pairwise.matches import Match
from workbench.store.pairs import pair_labels, pair_seal, pair_splits
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.pairs.comparing import compare
from workbench.workflows.pairs.comparisons import set_up_comparison
from workbench.workflows.pairs.leaderboard_files import exported
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.pair_checking import check_pair_judge, standing_pair_check
from workbench.workflows.pairs.pair_label_files import export_pair_labels, import_pair_labels
from workbench.workflows.pairs.pair_labelling import (
    PairChoice,
    dev_pairs,
    label_pairs,
    pair_split_status,
    pairs_to_label,
    retire_test_pairs,
    split_pairs,
)
from workbench.workflows.pairs.ranking import leaderboard

SYSTEMS = {name: outputs(name, quality, 60) for name, quality in (("old", 4), ("new", 5), ("best", 6))}


def likes_old(first, second):
    return "A" if "old" in first.answer else "B" if "old" in second.answer else better(first, second)


def test_pairs_come_blind_on_shuffled_sides_and_some_to_several_experts(project):
    compare(project, SYSTEMS, better)
    first, second = label_as(project, "ann", 100), label_as(project, "bob", 100)
    assert {(side.id, side.model) for pair in first for side in pair[1:]} == {("", "")}
    with_best = [pair for pair in first if "best" in pair.left.answer + pair.right.answer]
    assert 0.3 < sum("best" in pair.left.answer for pair in with_best) / len(with_best) < 0.7
    assert 12 < len({pair.id for pair in first} & {pair.id for pair in second}) < 40
    split_pairs(project)
    check = check_pair_judge(project)
    assert check.analysis.agreement.value == check.analysis.experts_leave_one_out.value == 1


def test_choices_are_written_once_and_can_be_undone(project):
    compare(project, SYSTEMS, better)
    one, other = pairs_to_label(project, client=ClientState("tab", 2))
    choices = [PairChoice("1", one.id, "a"), PairChoice("2", other.id, "skip"), PairChoice("3", "99", "a")]
    assert list(label_pairs(project, None, [*choices, PairChoice("4", one.id, "c")])) == ["3", "4"]
    assert pair_split_status(project).waiting == 1
    label_pairs(project, None, [PairChoice("5", one.id, "undo"), *choices])
    assert pair_split_status(project).waiting == 0
    upcoming = [pair.id for pair in pairs_to_label(project, client=ClientState("tab", 2))]
    assert (upcoming[0], other.id in upcoming) == (one.id, False)


def test_an_undo_leaves_a_later_correction_alone(project):
    compare(project, SYSTEMS, better)
    [pair] = pairs_to_label(project, client=ClientState("tab", 1))
    outbox = [PairChoice("1", pair.id, "a"), PairChoice("2", pair.id, "b", replaces="1")]
    assert not label_pairs(project, None, outbox) | label_pairs(project, None, outbox)
    label_pairs(project, None, [PairChoice("from elsewhere", pair.id, "tie")])
    assert list(label_pairs(project, None, [PairChoice("3", pair.id, "undo", replaces="2")])) == ["3"]
    assert pair_split_status(project).waiting == 1


def test_the_test_split_is_sealed_and_every_opening_is_logged(project, tmp_path):
    compare(project, SYSTEMS, likes_old)
    label_as(project, "ann", 150)
    split = split_pairs(project)
    assert (split.train + split.dev + split.test, split.waiting) == (150, 0)
    with project.read() as db:
        with pytest.raises(WorkbenchError, match="sealed"):
            pair_labels.labelled(db, comparison_named(project), Part.TEST)
        parts = pair_splits.parts_of(db, comparison_named(project))
    assert {parts[each.pair.question_id] for each in dev_pairs(project)} == {Part.DEV}
    board = leaderboard(project)
    assert (board.sealed, len(board.matches), board["old"].wins) == (split.test, 180 - split.test, 120)
    with pytest.raises(WorkbenchError, match="sealed"):
        exported(board, "annotations.json")
    assert check_pair_judge(project).disagreements
    assert pair_split_status(project).test_openings == []

    check = check_pair_judge(project, on="test", runs=2)
    assert (check.test_openings, check.disagreements, check.analysis.variance.value) == (1, [], 0)
    old = {each.name: each for each in check.systems}["old"]
    assert old.win_rate.value == 1
    assert old.corrected.low < 1 / 3 < old.corrected.high < 0.6
    assert standing_pair_check(project) == check
    assert len(leaderboard(project, unseal=True).matches) == 180
    assert export_pair_labels(project, tmp_path / "labels.csv") == 150
    assert [each.purpose for each in pair_split_status(project).test_openings] == [
        "check",
        "reading matches",
        "label export",
    ]

    compare(project, model=better)
    assert "changed" in standing_pair_check(project).reason
    label_as(project, "ann", 30)
    split_pairs(project, seed=5)
    with project.read() as db:
        assert parts.items() <= pair_splits.parts_of(db, comparison_named(project)).items()
    retired = retire_test_pairs(project)
    assert (retired.test, retired.test_openings) == (0, [])


def labels_in(project, part, tmp_path):
    export_pair_labels(project, tmp_path / "labels.csv")
    scores = {"model_a": 1, "model_b": 0, "tie": 0.5}
    return [
        Match(row["question_id"], row["model_a"], row["model_b"], scores[row["winner"]], judge="ann")
        for _, row in read_rows(tmp_path / "labels.csv")
        if row["part"] == part
    ]


def reverse(labels):
    return [label._replace(score_a=1 - label.score_a) for label in labels]


def test_a_check_goes_stale_when_its_test_labels_change(project, tmp_path):
    compare(project, SYSTEMS, better)
    label_as(project, "ann", 40)
    split_pairs(project)
    check, test = check_pair_judge(project, on="test"), labels_in(project, "test", tmp_path)
    import_pair_labels(project, reverse(labels_in(project, "dev", tmp_path)))
    import_pair_labels(project, test[:3], labeller="bob")
    label_as(project, "ann", 10)
    split_pairs(project)
    assert standing_pair_check(project) == check

    import_pair_labels(project, reverse(test))
    assert f"stale: the labels of {len(test)} test pairs" in standing_pair_check(project).reason
    import_pair_labels(project, test)
    assert standing_pair_check(project) == check
    import_pair_labels(project, reverse(test[-1:]), labeller="bob")
    assert "1 test pair " in standing_pair_check(project).reason
    assert check_pair_judge(project, on="test") == standing_pair_check(project) != check


def test_a_check_that_names_no_label_goes_stale_by_its_time(project, tmp_path):
    compare(project, SYSTEMS, better)
    label_as(project, "ann", 20)
    split_pairs(project)
    check_pair_judge(project, on="test")
    with project.write() as db:
        [opening] = pair_seal.log(db, comparison_named(project))
        earlier = {key: value for key, value in opening.result.items() if key != "last_label"}
        db.execute(update(pair_seal.openings).values(result=earlier, time="2020-01-02T00:00:00+00:00"))
        db.execute(update(pair_labels.labels).values(time="2020-01-01T00:00:00+00:00"))
    assert standing_pair_check(project).analysis.agreement.value == 1
    import_pair_labels(project, reverse(labels_in(project, "test", tmp_path)))
    assert "stale" in standing_pair_check(project).reason


def test_every_rate_of_a_check_is_against_the_baseline(project):
    compare(project, SYSTEMS, better, baseline="old")
    label_as(project, "ann", 20)
    split_pairs(project)
    assert [rate.name for rate in check_pair_judge(project).systems] == ["best", "new"]


def test_new_criteria_never_drop_labels_unasked(project):
    compare(project, SYSTEMS, better)
    label_as(project, "ann", 5)
    with pytest.raises(WorkbenchError, match="--same-meaning"):
        set_up_comparison(project, criteria="Correct.")
    set_up_comparison(project, criteria="Correct.", same_meaning=True)
    assert pair_split_status(project).waiting == 5
    set_up_comparison(project, criteria="Witty.", same_meaning=False)
    assert pair_split_status(project).waiting == 0


def test_a_prompt_that_quotes_test_cannot_open_it(sqlite_project):
    long = {
        name: [each._replace(question=f"{each.question} Tell me all about it.") for each in own]
        for name, own in SYSTEMS.items()
    }
    quoting = " ".join(each.question for each in long["old"])
    set_up_comparison(sqlite_project, long, "openai:m", criteria=quoting)
    label_as(sqlite_project, "ann", 20)
    split_pairs(sqlite_project)
    with pytest.raises(WorkbenchError, match="quote a test pair"):
        check_pair_judge(sqlite_project, on="test")


def test_only_a_random_sample_corrects_a_win_rate(project, tmp_path, cli):
    compare(project, {name: SYSTEMS[name] for name in ("old", "new")}, likes_old)
    file = tmp_path / "labels.csv"
    file.write_text(
        "\n".join(
            ["question_id,model_a,model_b,winner,labeller", *(f"q{i},old,new,new,ann" for i in range(60))]
        )
    )
    assert (cli("pairs", "import", file)["added"], import_pair_labels(project, file)) == (60, 0)
    assert cli("pairs", "split")["test"] > 20
    assert isinstance(check_pair_judge(project).systems[0].corrected, Undefined)
    cli("pairs", "import", file, "--random-sample")
    probed = cli("probe", "comparison")
    found = cli("pairs", "check", "--on", "test", "--out", tmp_path / "check.html")
    assert (found["analysis"]["agreement"]["value"], found["systems"][0]["corrected"]["value"]) == (
        0,
        pytest.approx(1),
    )
    assert "not shown to beat guessing" in (tmp_path / "check.html").read_text()
    assert "survives a swap of sides" in (tmp_path / "check.html").read_text()
    assert found["probes"] == probed
    file.write_text("question_id,model_a,model_b,winner\nq99,old,new,tie")
    assert "'q99'" in cli("pairs", "import", file, code=2)["error"]


def test_a_reason_that_no_database_holds_does_not_block_the_choices_behind_it(project, tmp_path):
    compare(project, SYSTEMS, better)
    one, other = pairs_to_label(project, client=ClientState("tab", 2))
    choices = [PairChoice("1", one.id, "a", "pasted\0text\ud83d"), PairChoice("2", other.id, "b")]
    assert label_pairs(project, None, choices) == {}
    export_pair_labels(project, out := tmp_path / "labels.jsonl")
    assert {row["reason"] for _, row in read_rows(out)} == {"pasted\ufffdtext\ufffd", ""}
