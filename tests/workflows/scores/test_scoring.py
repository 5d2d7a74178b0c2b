import json
import re
from copy import deepcopy

import pytest

from tests.support.mock_model import MockModel, Says, chooses, error
from tests.support.projects import add_traces
from tests.support.tuning import MODE, fill, trace_of
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.core.verdicts import Cause
from workbench.formats.tables.rows import read_rows
from workbench.store.data import traces
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.validation import validate
from workbench.workflows.runs.running import run_judge
from workbench.workflows.scores import score_results
from workbench.workflows.scores.recorded_scores import import_scores
from workbench.workflows.scores.score_results import export_scores, score, score_summary, scored_traces
from workbench.workflows.scores.scorers import add_scorer, threshold_scorer
from workbench.workflows.scores.scoring import quote_scorer

EXAMPLE = {"question": "q", "answer": "a", "score": 3}


def graded(count=10):
    """Each answer states the grade that it deserves."""
    return [
        Trace(
            f"t{n}",
            f"Question {n}?",
            f"Grade {n % 5 + 1} work, number {n}.",
            metadata={"topic": "odd" if n % 2 else "even", "expert": n % 5 + 1},
        )
        for n in range(count)
    ]


def grade_in(call):
    return re.findall(r"Grade (\d) work", call.prompt)[-1]


def rates(call):
    return f"It makes 2 points.\nScore: [[{grade_in(call)}]]/5"


def by_fault(call):
    return "Score: [[2]]" if "FAULTY" in call.prompt else "Score: [[9]]"


def scorer(project, model, **settings):
    return add_scorer(
        project, "quality", "openai:mock", base_url=model.url, **{"criteria": "Is it good?"} | settings
    )


def values(project, batch="b"):
    return {trace.id: given.value for trace, given in scored_traces(project, "quality", batch, size=100)}


def test_ratings_are_averaged_by_category_and_held_against_experts(project):
    add_traces(project, "b", [*graded(), Trace("off", "?", "Grade 9 work."), Trace("silent", "?", None)])
    with MockModel(rates) as model:
        scorer(project, model, scale="1-5")
        assert quote_scorer(project, "quality", "b").calls == 11
        found = score(project, "quality", "b", by="topic", rating="expert").summary
        assert score(project, "quality", "b").run.new == 0
        assert len(model.calls) == 11
    assert (found.mean.value, found.scored, found.causes) == (3, 10, {Cause.UNPARSED: 1, Cause.NO_ANSWER: 1})
    assert {name: (each.scored, each.no_score) for name, each in found.categories.items()} == {
        "(none)": (0, 2),
        "even": (5, 0),
        "odd": (5, 0),
    }
    assert (found.experts.n, found.experts.rmse.value) == (10, 0)
    assert [
        given.value for _, given in scored_traces(project, "quality", "b", "highest", start=1, size=2)
    ] == [5, 4]
    assert {trace.id for trace, _ in scored_traces(project, "quality", "b", "no score")} == {"off", "silent"}


def test_categories_are_worth_their_points(sqlite_project):
    add_traces(sqlite_project, "b", graded())
    with MockModel(lambda call: "[[Good]]" if grade_in(call) == "5" else "Not good. [[bad]]") as model:
        scorer(sqlite_project, model, scale="good=1, bad=-1")
        found = score(sqlite_project, "quality", "b").summary
    assert (found.mean.value, found.labels) == (-0.6, {"bad": 8, "good": 2})
    assert "bad, good" in model.calls[0].prompt


def test_geval_reads_the_final_token_for_more_inputs_than_labels(sqlite_project):
    def weighs(call):
        grade = grade_in(call)
        last = (grade, {grade: 0.5, f" {grade}": 0.3, "3" if grade != "3" else "\n3": 0.2})
        return Says(
            f"It has 1 flaw. Score:{grade}", tokens=["It has ", ("1", {"1": 1}), " flaw. Score:", last]
        )

    add_traces(sqlite_project, "b", graded(13))
    seen = []
    with MockModel(weighs) as model:
        scorer(sqlite_project, model, method="geval")
        score(sqlite_project, "quality", "b", concurrency=5, progress=lambda *step: seen.append(step[:2]))
    assert values(sqlite_project) == pytest.approx({f"t{n}": 0.8 * (n % 5 + 1) + 0.6 for n in range(13)})
    assert seen[-1] == (13, 13)


def test_geval_has_no_score_under_the_least_mass_and_fails_without_probabilities(sqlite_project):
    add_traces(sqlite_project, "b", graded(3))
    with MockModel(lambda call: chooses({"The": 0.7, "4": 0.3})) as model:
        scorer(sqlite_project, model, method="geval")
        assert score(sqlite_project, "quality", "b").summary.causes == {Cause.UNPARSED: 3}
        scorer(sqlite_project, model, min_mass=0.25)
        assert score(sqlite_project, "quality", "b").summary.mean.value == 4
        assert len(model.calls) == 3
    with MockModel(lambda call: "4") as model:
        scorer(sqlite_project, model)
        result = score(sqlite_project, "quality", "b")
    assert "probabilities" in result.run.problem
    assert result.summary.scored == 0


def test_two_runs_with_examples_leave_the_data_unchanged_and_agree(sqlite_project):
    given = graded()
    examples = [{"question": "Why {{ so }}?", "answer": "Grade 1 work.", "score": "1", "reason": "Thin."}]
    untouched, runs = deepcopy((given, examples)), []
    add_traces(sqlite_project, "b", given)
    for temperature in (0, 0.1):  # the second run is really made, not read from stored replies
        with MockModel(rates) as model:
            scorer(sqlite_project, model, scale="1-5", examples=examples, temperature=temperature)
            summary = score(sqlite_project, "quality", "b", by="topic").summary
        runs.append((sorted(call.prompt for call in model.calls), values(sqlite_project), summary))
    assert runs[0] == runs[1]
    assert [prompt.count("Why {{ so }}?") for prompt in runs[1][0]] == [1] * 10
    assert (given, examples) == untouched
    with sqlite_project.read() as db:
        assert traces.by_id(db, [trace.id for trace in given]) == {trace.id: trace for trace in given}


def test_failed_calls_are_tried_again_and_the_rest_is_kept(sqlite_project):
    add_traces(sqlite_project, "b", graded())
    with MockModel(lambda call: error(400, "No.") if "number 7" in call.prompt else rates(call)) as model:
        scorer(sqlite_project, model, scale="1-5")
        first = score(sqlite_project, "quality", "b")
        model.respond = rates
        second = score(sqlite_project, "quality", "b")
    assert (first.run.errors, first.summary.scored, bool(first.run.problem)) == (1, 9, True)
    assert (second.run.new, second.summary.scored, second.run.problem) == (1, 10, None)


def test_a_threshold_makes_a_judge_that_validates_on_the_stored_replies(project):
    fill(project)
    with MockModel(by_fault) as model:
        scorer(project, model)
        score(project, "quality", "labelled")
        version = threshold_scorer(project, "quality", MODE, 5)
        assert run_judge(project, "quality").cached == 32
        test = validate(project, "quality").validation.test
        assert len(model.calls) == 48
    assert (test.failures, test.tpr.value, test.tnr.value) == (4, 0.75, 0.75)
    assert threshold_scorer(project, "quality", MODE, 6).fingerprint != version.fingerprint
    with pytest.raises(WorkbenchError, match="change the scorer"):
        add_judge(project, "quality", answers="probability")


def test_test_scores_count_in_the_mean_and_are_withheld_once_they_are_verdicts(project, tmp_path):
    def seen():
        summary = score(project, "quality", "labelled", by="topic").summary
        export_scores(project, "quality", "labelled", tmp_path / "scores.jsonl")
        return summary, values(project, "labelled"), list(read_rows(tmp_path / "scores.jsonl"))

    def rates_test(rating):
        return MockModel(lambda call: f"[[{rating}]]" if "parcel test" in call.prompt else by_fault(call))

    fill(project)
    with rates_test(1) as model:
        scorer(project, model)
        free, listed, written = seen()
        assert (free.sealed, free.scored, len(listed), len(written)) == (0, 48, 40, 48)
        assert sum(each.scored for each in free.categories.values()) == 48
        threshold_scorer(project, "quality", MODE, 5)
        low, *shown = seen()
    with rates_test(10) as model:
        scorer(project, model, criteria="Is it very good?")  # a later version stays sealed
        high, *shown_later = seen()
    assert (low.mean, low.sealed, len(shown[1])) == (free.mean, 8, 40)
    assert high.mean.value - low.mean.value == pytest.approx(9 * 8 / 48)
    assert (high.categories, shown_later) == (low.categories, shown)


def test_a_large_batch_has_an_exact_mean_and_every_filed_rating(project, tmp_path, monkeypatch):
    add_traces(project, "b", [*graded(40), Trace("silent", "?", None)])
    with MockModel(rates) as model:
        scorer(project, model, scale="1-5")
        score(project, "quality", "b")
    add_traces(project, "b", [Trace("late", "?", "Grade 1 work.")])
    (file := tmp_path / "ratings.csv").write_text("id;rating\nt0;1,5\nt1;2,5\nt2;3,5\nt3;4,5\nt4;4,5\n")
    monkeypatch.setattr(score_results, "SAMPLE", 10)
    part, whole = (
        score_summary(project, "quality", "b", by="topic", ratings=file, whole=whole)
        for whole in (False, True)
    )
    assert (part.mean.value, part.mean.low) == pytest.approx((3, whole.mean.low))
    assert (part.scored, part.causes, part.unscored) == (40, {Cause.NO_ANSWER: 1}, 1)
    assert (part.experts, part.experts.rmse.value) == (whole.experts, 0.5)
    assert (part.sampled, part.sampled_from, whole.sampled) == (10, 42, 0)
    assert sum(each.scored for each in part.categories.values()) <= 10


@pytest.mark.parametrize("sample", [10, 10_000])
def test_a_batch_that_is_mostly_not_scored_has_no_mean(sqlite_project, tmp_path, monkeypatch, sample):
    add_traces(sqlite_project, "b", [Trace(f"t{at}", f"{at}?", "So.") for at in range(120)])
    (file := tmp_path / "scores.csv").write_text("id,score\n" + "".join(f"t{at},5\n" for at in range(25)))
    sqlite_project.import_scores("quality", "b", file, value="score", scale="1-5")
    monkeypatch.setattr(score_results, "SAMPLE", sample)
    assert "95 of 120 traces are not scored yet" in score_summary(sqlite_project, "quality", "b").mean.reason


def test_a_scorer_whose_example_is_a_test_trace_cannot_become_a_judge(sqlite_project):
    leak = trace_of(Part.TEST, 3)
    examples = [{"question": leak.question, "answer": leak.answer, "score": "1"}]
    add_scorer(fill(sqlite_project), "quality", "openai:mock", criteria="Good?", examples=examples)
    with pytest.raises(WorkbenchError, match="a test trace"):
        threshold_scorer(sqlite_project, "quality", MODE, 5)


def test_recorded_scores_become_a_judge_and_never_change(project, tmp_path):
    fill(project)
    file = tmp_path / "scores.jsonl"

    def write(parts, good):
        rows = [{"id": f"{part}-{n}", "s": 0.1 if n % 2 else good} for part in parts for n in range(8)]
        file.write_text("\n".join(map(json.dumps, rows)))
        return import_scores(project, "ragas", "labelled", file, value="s", scale="0-1")

    assert write(["dev"], 0.8) == 8
    threshold_scorer(project, "ragas", MODE, 0.8)
    write(["dev", "test"], 0.8)
    test = validate(project, "ragas").validation.test
    assert (test.tpr.value, test.tnr.value, test.no_verdict) == (1, 1, 0)
    with pytest.raises(WorkbenchError, match="another score"):
        write(["dev"], 0.2)
    with pytest.raises(WorkbenchError, match="not in the batch"):
        write(["elsewhere"], 0.8)


def test_overlap_needs_no_model_as_a_scorer_or_as_a_judge(sqlite_project):
    add_traces(
        fill(sqlite_project), "b", [Trace("1", "?", "a b", ("a b",)), Trace("2", "?", "a c", ("a b",))]
    )
    add_scorer(sqlite_project, "quality", "overlap")
    assert score(sqlite_project, "quality", "b").summary.mean.value == 0.75
    threshold_scorer(sqlite_project, "quality", MODE, 0.9)
    assert run_judge(sqlite_project, "quality", "b").no_verdict == 0


def test_ratings_join_by_id_and_are_never_taken_off_their_scale(sqlite_project, tmp_path):
    add_traces(sqlite_project, "b", graded())
    with MockModel(rates) as model:
        scorer(sqlite_project, model, scale="1-5")
        score(sqlite_project, "quality", "b")
    file = tmp_path / "ratings.csv"
    rows = [f"t{n},{n % 5 * 20 + 10 + gap}" for n in reversed(range(10)) for gap in (-10, 10)]
    file.write_text("\n".join(["id,rating", *rows, "t1,n/a"]))
    with pytest.raises(WorkbenchError, match="experts' scale"):
        score_summary(sqlite_project, "quality", "b", ratings=file)
    found = score_summary(sqlite_project, "quality", "b", ratings=file, rating_scale="0-100")
    assert (found.experts.n, found.off_scale) == (10, 1)
    assert found.experts.pearson.value == pytest.approx(1)
    assert found.experts.rmse.value == pytest.approx(0.08**0.5)
    with pytest.raises(WorkbenchError, match="Choose from: 'topic', 'expert'"):
        score_summary(sqlite_project, "quality", "b", by="topik")


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("openai:m", {"criteria": " "}, "criteria"),
        ("anthropic:m", {"method": "geval"}, "no probabilities"),
        ("openai:m", {"method": "geval", "scale": "0-100"}, "2 to 20"),
        ("openai:m", {"method": "vibes"}, "not a method"),
        ("openai:m", {"template": "{{ criteria }}"}, "see the answer"),
        ("openai:m", {"examples": [EXAMPLE | {"score": 11}]}, "Example 1"),
        ("openai:m", {"template": "{{ answer }}", "examples": [EXAMPLE]}, "does not show"),
        ("openai:m", {"min_mass": 2}, "min_mass"),
        ("overlap", {}, "no other settings"),
        ("rule", {}, "cannot be a scorer"),
    ],
)
def test_a_scorer_that_could_not_run_is_refused(sqlite_project, model, settings, message):
    with pytest.raises(WorkbenchError, match=message):
        add_scorer(sqlite_project, "quality", model, **{"criteria": "Good?"} | settings)


def test_only_the_owner_says_where_a_key_goes_and_no_model_scores_itself(sqlite_project):
    add_traces(sqlite_project, "b", [Trace("1", "?", "Grade 1 work.", model="mock")])
    with MockModel(rates) as model:
        with pytest.raises(WorkbenchError, match="owner"):
            scorer(sqlite_project.as_user(User("eve", Role.ENGINEER)), model)
        scorer(sqlite_project, model)
        with pytest.raises(WorkbenchError, match="favour its own"):
            score(sqlite_project, "quality", "b")
    assert not model.calls
