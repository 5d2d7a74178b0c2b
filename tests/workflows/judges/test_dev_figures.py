import json
from collections import Counter

import pytest

from tests.support.mock_model import MockModel, Says, chooses, default_reply
from tests.support.projects import add_verdicts
from tests.support.tuning import MODE, fill, trace_of
from workbench import NoVerdict, Verdict, WorkbenchError
from workbench.calibration.confusion import Confusion
from workbench.workflows.judges.dev_figures import dev_results, disagreements, slice_results
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.pinning import pinned_judge
from workbench.workflows.judges.previews import preview_prompt
from workbench.workflows.judges.repeating import quote_repeat, repeat_run, stored_repeats
from workbench.workflows.judges.revising import quote_revision, suggest_revision
from workbench.workflows.judges.thresholds import fit_threshold
from workbench.workflows.judges.validation import validate
from workbench.workflows.judges.version_comparison import compare_versions
from workbench.workflows.judges.versions import current_version
from workbench.workflows.runs.running import run_judge


@pytest.fixture
def model():
    with MockModel() as served:
        yield served


@pytest.fixture
def bench(sqlite_project, model):
    add_judge(fill(sqlite_project), "j", MODE, "openai:mock", base_url=model.url, examples=0)
    return sqlite_project


def test_dev_results_disagreements_and_slices(project):
    add_judge(fill(project), "j", MODE, keywords=["faulty"])
    assert dev_results(project, "j").unjudged == 32
    run_judge(project, "j", "labelled")  # test traces too, of which nothing may show
    assert dev_results(project, "j").counts == Confusion(12, 4, 14, 2)
    cases = disagreements(project, "j")
    assert {case.trace.id for case in cases[:4]} == {"dev-1", "dev-9", "dev-17", "dev-25"}
    assert {case.trace.id for case in cases[4:]} == {"dev-0", "dev-16"}
    assert cases[4].reason == f"Reason for {cases[4].trace.id}."
    assert "FAULTY" in cases[4].outcome.critique
    assert disagreements(project, "j", only="false_alarm", offset=1, limit=5) == cases[5:]
    slices = slice_results(project, "j", "topic")
    assert slices == {"delivery": Confusion(9, 3, 11, 1), "billing": Confusion(3, 1, 3, 1)}
    with pytest.raises(WorkbenchError, match="'topic'"):
        slice_results(project, "j", "colour")


def test_comparing_versions_and_judges(project):
    add_judge(fill(project), "j", MODE, keywords=["faulty"])
    run_judge(project, "j")
    add_judge(project, "j", keywords=["sloppy"])
    with pytest.raises(WorkbenchError, match="Run it on dev"):
        compare_versions(project, "j")
    run_judge(project, "j")
    found = compare_versions(project, "j")
    assert (len(found.fixed), found.broke, found.overall.p_value) == (6, [], 2 / 64)
    assert (found.on_failures.fixed, found.on_failures.more_than_noise) == (4, False)
    assert compare_versions(project, "j", 2, 1).broke == found.fixed
    add_verdicts(project, MODE, "old", {"dev-1": "pass", "dev-2": "pass"})
    across = compare_versions(project, "j", against="old")
    assert (across.fixed, across.left_out, across.old.counts.no_verdict) == (["dev-1"], 30, 30)


def test_a_fitted_threshold_is_a_new_version_that_makes_no_calls(bench, model):
    model.respond = lambda call: chooses(
        {"Fail": 0.3, "Pass": 0.7} if "sloppy" in call.prompt else {"Fail": 0.1, "Pass": 0.9}
    )
    with pytest.raises(WorkbenchError, match="no threshold"):
        fit_threshold(bench, "j")
    add_judge(bench, "j", answers="probability")
    run_judge(bench, "j", "labelled")
    calls = len(model.calls)
    assert fit_threshold(bench, "j", save=False).result.counts == Confusion(0, 16, 16, 0)
    fit = fit_threshold(bench, "j")
    assert (fit.best.threshold, fit.auc, fit.result.counts) == (0.2, 1, Confusion(16, 0, 16, 0))
    assert (fit.result.version.number, fit.result.version.spec["threshold"]) == (3, 0.2)
    assert validate(bench, "j").validation.test == Confusion(4, 0, 4, 0)
    assert len(model.calls) == calls


def test_repeating_counts_flips_and_leaves_the_verdicts(bench, model):
    run_judge(bench, "j")
    before = dev_results(bench, "j")
    model.respond = lambda call: (
        "Fail" if "deva2 " in call.prompt else "?" if "deva4 " in call.prompt else default_reply(call)
    )
    assert quote_repeat(bench, "j", 2).calls == 64
    assert stored_repeats(bench, "j") == 0
    found = repeat_run(bench, "j", 2)
    assert stored_repeats(bench, "j") == 2
    assert (found.runs, found.flipped, found.flip_rate.value, found.left_out) == (3, ["dev-2"], 1 / 31, 1)
    assert set(Counter(call.prompt for call in model.calls).values()) == {3}
    assert dev_results(bench, "j") == before


def test_a_suggestion_sees_dev_disagreements_only_and_saves_nothing(bench, model):
    run_judge(bench, "j", "labelled")
    template = "Sloppy answers fail. <answer>{{ answer }}</answer>\n"
    model.respond = lambda call: f"Added a rule.\n<revised_template>\n{template}</revised_template>"
    price = quote_revision(bench, "j", input_price=0, output_price=1e6)
    assert price.calls == 1
    assert price.cost > len(current_version(bench, "j").spec["template"]) / 4  # a whole template's tokens
    draft = suggest_revision(bench, "j")
    assert quote_revision(bench, "j").calls == 0
    assert (draft.template, draft.explanation, draft.cases, draft.problem) == (
        template,
        "Added a rule.",
        6,
        "",
    )
    prompt = model.calls[-1].prompt
    assert all(text in prompt for text in (draft.current, "Reason for dev-9.", trace_of("dev", 16).answer))
    assert not any(text in prompt for text in ("testa", "testq", "test-", "deva2 "))
    assert "Hello from devh9" in prompt  # as the judge sees it
    assert current_version(bench, "j").number == 1
    template += trace_of("dev", 9).answer
    assert "dev trace" in suggest_revision(bench, "j", attempt=2).problem
    model.respond = lambda call: "I would rather not."
    with pytest.raises(WorkbenchError, match="no template"):
        suggest_revision(bench, "j", attempt=3)


def test_a_pinned_judge_keeps_the_prompt_and_model_that_were_validated(bench, model):
    with pytest.raises(WorkbenchError, match="not validated"):
        pinned_judge(bench, "j")
    validate(bench, "j")
    new = trace_of("new", 3)
    validated_prompt = preview_prompt(bench, "j", new)
    add_judge(bench, "j", template="Another: {{ answer }}")
    judge = pinned_judge(bench, "j")
    assert judge(new).verdict is Verdict.FAIL
    assert model.calls[-1].prompt == validated_prompt
    assert judge("A question", "An answer").verdict is Verdict.PASS
    with pytest.raises(WorkbenchError, match="wrote some of these answers"):
        judge(new._replace(model="mock"))
    model.respond = lambda call: Says(json.dumps({"verdict": "Pass"}), model="mock-2")
    assert isinstance(judge("Another", "An answer").verdict, NoVerdict)
