"""Imported scores and scorers get their thresholds as probabilities do."""

import pandas
import pytest

from tests.support.mock_model import MockModel
from tests.support.tuning import MODE, SIZES, fill
from workbench import WorkbenchError
from workbench.calibration.confusion import Confusion
from workbench.calibration.strata import Stratum

PERFECT = Confusion(16, 0, 16, 0)


def scores(good, bad, parts=("dev", "test")):
    rows = [(f"{part}-{n}", bad if n % 2 else good) for part in parts for n in range(SIZES[part])]
    return pandas.DataFrame(rows, columns=["id", "grade"])


def new_traces(*grades):
    rows = [(f"new-{grade}", f"Is {grade} new?", "It is.", grade) for grade in grades]
    return pandas.DataFrame(rows, columns=["id", "question", "answer", "grade"])


@pytest.mark.parametrize(("good", "bad", "setting"), [(900, 100, "pass_from"), (100, 900, "pass_up_to")])
def test_a_column_of_scores_becomes_a_validated_judge_that_serves_later_imports(project, good, bad, setting):
    assert fill(project).import_file(scores(good, bad, ["dev"]), judge="j", score="grade").scores == 32
    fit = project.fit_threshold("j")
    assert (fit.threshold, fit.auc, fit.result.counts) == ((setting, 500), 1, PERFECT)
    project.import_file(scores(good, bad), judge="j", score="grade")
    assert project.validate("j").validation.test == Confusion(4, 0, 4, 0)
    project.import_file(new_traces(good, good + 1, bad, None), batch="new", judge="j", score="grade")
    rate = project.estimate("j", "new")
    assert (rate.tally.passed, rate.tally.flagged, rate.tally.no_verdict) == (2, 1, 1)
    assert project.list_judges()[0].number == 2
    with pytest.raises(WorkbenchError, match="already has another score"):
        project.import_file(scores(good, bad + 1), judge="j", score="grade")


def test_scores_imported_with_a_threshold_are_fitted_and_their_first_version_stays(sqlite_project):
    project, options = fill(sqlite_project), {"judge": "j", "verdict": "grade", "pass_from": 0.8}
    project.import_file(scores(0.6, 0.2), **options)
    assert project.fit_threshold("j").result.counts == PERFECT
    project.import_file(new_traces(0.6), batch="new", **options)
    assert project.estimate("j", "new").tally.passed == 1
    assert project.dev_results("j", 1).counts == Confusion(16, 0, 0, 16)
    missed = project.disagreements("j", 1)[0].outcome
    assert (missed.score, missed.risk) == (0.6, -0.6)
    assert project.fit_threshold("j", lower_is_better=True, save=False).auc == 0


def test_verdicts_that_were_imported_without_scores_gain_them(sqlite_project):
    project = fill(sqlite_project)
    project.import_file(scores("pass", "fail"), judge="j", verdict="grade")
    with pytest.raises(WorkbenchError, match="import that file again"):
        project.fit_threshold("j")
    project.import_file(scores(5, 1, ["dev"]), judge="j", verdict="grade", pass_from=2)
    assert project.fit_threshold("j").result.counts == PERFECT
    assert project.estimate("j", "labelled", version=2).tally.causes == {"not_recorded": 8}


def test_a_column_of_words_is_no_column_of_scores(sqlite_project):
    with pytest.raises(WorkbenchError, match="which is no score"):
        fill(sqlite_project).import_file(scores("pass", "fail"), judge="j", score="grade")


@pytest.mark.parametrize(
    ("good", "bad"), [("12.5", "2,500"), ("12,5", "2.500"), ("1", "1 234,5"), ("1", "(3)")]
)
def test_a_score_that_could_be_misread_is_refused(sqlite_project, good, bad):
    with pytest.raises(WorkbenchError, match="could be misread"):
        fill(sqlite_project).import_file(scores(good, bad), judge="j", score="grade")


def test_decimal_commas_are_read_where_the_column_shows_them(sqlite_project):
    fill(sqlite_project).import_file(scores("3,125", "0,875"), judge="j", score="grade")
    assert sqlite_project.fit_threshold("j").threshold == ("pass_from", 2)


def test_a_recorded_scorer_where_lower_is_better_is_fitted(sqlite_project, tmp_path):
    def record(part):
        scores(0.1, 0.3, [part]).to_csv(tmp_path / "scores.csv")
        project.import_scores("toxic", "labelled", tmp_path / "scores.csv", value="grade", scale="0-1")

    project = fill(sqlite_project)
    record("dev")
    project.threshold_scorer("toxic", MODE)
    assert project.fit_threshold("toxic").threshold == ("pass_up_to", 0.2)
    record("test")
    assert project.validate("toxic").validation.test == Confusion(4, 0, 4, 0)


def test_a_scorers_threshold_is_fitted_with_no_call_and_survives_a_file(sqlite_project, tmp_path):
    project = fill(sqlite_project)
    with MockModel(lambda call: "[[4]]" if "sloppy" in call.prompt else "[[2]]") as model:
        project.add_scorer("rude", "openai:mock", criteria="How rude?", base_url=model.url)
        project.threshold_scorer("rude", MODE)
        project.run_judge("rude")
        fit = project.fit_threshold("rude")
        assert (fit.threshold, fit.result.counts, len(model.calls)) == (("pass_up_to", 3), PERFECT, 32)
        assert project.validate("rude").validation.test == Confusion(4, 0, 4, 0)
    file = project.export_judge("rude", tmp_path / "rude.toml")
    assert project.import_judge(file, name="copy").fingerprint == fit.result.version.fingerprint


def test_the_status_leads_from_scores_and_from_a_useless_threshold_to_a_fitted_one(sqlite_project):
    project = fill(sqlite_project)
    for judge, options in (("a", {"score": "grade"}), ("b", {"verdict": "grade", "pass_from": 0.1})):
        project.import_file(scores(0.6, 0.2), judge=judge, **options)
        assert project.status().modes[0].next.action == "Fit the judge's threshold"
        project.fit_threshold(judge)
        assert project.status().modes[0].next.action == "Validate the judge"


@pytest.mark.parametrize("sign", [1, -1])
def test_an_audit_draws_apart_the_traces_whose_scores_are_near_the_threshold(project, sign):
    fill(project).import_file(scores(sign * 150, sign * 50), judge="j", score="grade")
    project.fit_threshold("j")
    project.import_file(
        new_traces(*(sign * (n + 0.5) for n in range(200))), batch="new", judge="j", score="grade"
    )
    strata = project.audit("j", "new", labels=100).result.audit.strata
    sizes = {each.stratum: each.size for each in strata}
    assert (sizes[Stratum.PASSED_IN_DOUBT], sizes[Stratum.FLAGGED_IN_DOUBT], len(sizes)) == (25, 25, 4)
