import math
import re
from itertools import count

import pytest

from tests.support.mock_model import MockModel, Says, error
from tests.support.projects import add_labels, add_traces, assign_parts
from tests.support.tunable import GOOD_ADVICE, JUDGE, MODE, add_model_judge, fill, needs_advice, skilled_if
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part, Scope
from workbench.core.traces import Message, Trace
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.reports.text import sections_text
from workbench.reports.tuning import plan_sentence, tuning_sections
from workbench.store.db.database import Store
from workbench.workflows.data.importing import import_file
from workbench.workflows.judges.dev_figures import dev_results, judge_history
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.releasing import release_judge, release_state
from workbench.workflows.judges.tuning.tune import quote_tuning, tune_judge
from workbench.workflows.judges.versions import current_version
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.labelling.splitting import split
from workbench.workflows.runs.running import run_judge

PRICES = {"input_price": 100, "output_price": 100}


@pytest.fixture
def small(tmp_path):
    """Tuning has no SQL of its own, so one database will do."""
    return fill(Store(tmp_path / "project"), dev=24)


def is_unchanged(project):
    return [result.version.number for result in judge_history(project, JUDGE)] == [1]


def test_a_clearly_better_phrasing_becomes_a_draft_with_its_dev_results(tmp_path):
    project = fill(Store(tmp_path / "project"))
    with MockModel(needs_advice) as model:
        add_model_judge(project, model)
        release_judge(project, JUDGE)
        plan = quote_tuning(project, JUDGE)
        assert not model.calls
        tuned = tune_judge(project, JUDGE)
    assert (tuned.improved, tuned.version, tuned.check.gain.value) == (True, 2, 1)
    assert f"+In the critique, {GOOD_ADVICE}" in tuned.diff
    assert len(model.calls) == tuned.new_calls == tuned.calls <= plan.calls < tuned.exhaustive_calls
    assert release_state(project, JUDGE).released.number == 1
    assert "batches and gates use version 1" in sections_text(tuning_sections(tuned))
    on_dev = dev_results(project, JUDGE)
    assert (on_dev.version.number, on_dev.unjudged, on_dev.counts.failures_caught) == (2, 0, 30)

    judged = [re.findall(r"parcel (\w+-\d+)", call.prompt) for call in model.calls]
    assert {id_.split("-")[0] for ids in judged for id_ in ids[:-1]} == {"train"}
    assert {ids[-1].split("-")[0] for ids in judged} == {"dev", "train"}  # train, to revise the prompt
    checked = {ids[-1] for ids in judged[-2 * plan.checking :]}
    assert len(checked) == 30
    assert checked.isdisjoint(ids[-1] for ids in judged[: -2 * plan.checking])


def test_a_short_question_gets_a_fitted_threshold(small):
    with MockModel(skilled_if(lambda prompt: "acceptable?" in prompt)) as model:
        add_model_judge(small, model)
        assert tune_judge(small, JUDGE).improved
    spec = current_version(small, JUDGE).spec
    assert (spec["answers"], spec["fail_label"], spec["threshold"]) == ("probability", "No", 0.15)
    assert dev_results(small, JUDGE).counts.tpr.value == 1


def test_it_finds_the_part_that_the_judge_must_see_and_tries_none_that_the_traces_lack(tmp_path):
    project = fill(Store(tmp_path / "project"), dev=24, context=("The refund policy.",))
    with MockModel(skilled_if(lambda prompt: "The refund policy." in prompt)) as model:
        template = "{{ definition }}\n{{ question }}\n{{ answer }}"
        add_model_judge(project, model, "anthropic", template=template)
        tuned = tune_judge(project, JUDGE)
    assert tuned.improved
    assert "in context" in current_version(project, JUDGE).spec["template"]
    varied = {name for step in tuned.steps for name in re.findall(r"\((with.*)\)", step.candidate)}
    assert varied <= {"with retrieved passages", "without retrieved passages"}


def test_a_gain_that_the_other_half_does_not_bear_out_is_not_kept(small):
    seen = []

    def is_skilled(prompt):
        """On the traces that the first candidate met, which are the choosing half."""
        parcel = re.findall(r"parcel (\S+)\?", prompt)[-1]
        if GOOD_ADVICE not in prompt and len(seen) < 6:
            seen.append(parcel)
        return GOOD_ADVICE in prompt and parcel in seen

    with MockModel(skilled_if(is_skilled)) as model:
        add_model_judge(small, model)
        tuned = tune_judge(small, JUDGE)
    assert max(step.score for step in tuned.steps) == 2
    assert (tuned.improved, tuned.check.gain.value, tuned.stopped) == (False, 0, None)
    assert is_unchanged(small)


@pytest.mark.parametrize(
    ("refusal", "calls"), [(error(400, "logprobs is not supported"), 1), (error(400, "Bad request"), 12)]
)
def test_a_server_without_probabilities_is_asked_for_verdicts_only(small, refusal, calls):
    with MockModel(lambda call: refusal if call.body.get("logprobs") else needs_advice(call)) as model:
        add_model_judge(small, model)
        tuned = tune_judge(small, JUDGE, revisions=0)
    assert tuned.improved
    assert "questions were left out" in sections_text(tuning_sections(tuned))
    assert sum("logprobs" in call.body for call in model.calls) == calls


@pytest.mark.parametrize("answers", ["verdict", "probability"])
def test_a_default_of_release_0_2_is_offered_the_parts_that_it_left_out(tmp_path, answers):
    project = fill(Store(tmp_path / "project"), dev=24, context=("The refund policy.",))
    sees_policy = skilled_if(lambda prompt: "The refund policy." in prompt)
    with MockModel(sees_policy) as model:
        add_model_judge(
            project, model, answers=answers, template=DEFAULT_TEMPLATES[Scope.ANSWER].short[answers]
        )
        assert tune_judge(project, JUDGE, max_calls=100).improved
    assert "context" in current_version(project, JUDGE).spec["template"]


def test_a_template_that_a_user_wrote_keeps_its_words_and_a_second_search_is_free(small):
    template = "Our own words. {{ definition }}\n{{ question }}\n{{ answer }}\n"
    with MockModel(skilled_if(lambda prompt: "Our own" in prompt and GOOD_ADVICE in prompt)) as model:
        add_model_judge(small, model, template=template)
        assert tune_judge(small, JUDGE, revisions=0).improved
        again = tune_judge(small, JUDGE, revisions=0)
    assert (again.improved, again.version, again.check, again.new_calls) == (False, 2, None, 0)
    assert current_version(small, JUDGE).spec["template"].startswith(template)


def test_conversations_are_tuned_by_the_labels_of_their_own_failure_mode(tmp_path):
    tools = (Message("tool_call", "look_up()"), Message("tool_result", "No such order."))
    project = fill(Store(tmp_path / "project"), dev=24, scope="conversation", tools=tools)
    add_mode(project, "tone", "Is rude.")
    add_labels(project, "tone", {f"dev-{n}": "pass" if n % 2 else "fail" for n in range(24)})
    with MockModel(skilled_if(lambda prompt: "conversation acceptable?" in prompt)) as model:
        add_model_judge(project, model)
        tuned = tune_judge(project, JUDGE)
    assert (tuned.improved, tuned.check.gain.value) == (True, 1)
    assert all("No such order." in call.prompt and "rude" not in call.prompt for call in model.calls)


def test_a_template_that_has_come_to_quote_test_is_refused_before_any_call(small):
    quoted = "Kindly tell me where my long lost parcel has gone"
    with MockModel(needs_advice) as model:
        add_model_judge(small, model, template=f"Pass “{quoted}”. {{{{ answer }}}}")
        add_traces(small, "labelled", [Trace("lost", quoted, "Parcel lost is fine.")])
        add_labels(small, MODE, {"lost": "pass"})
        with small.write() as db:
            assign_parts(db, MODE, {"lost": Part.TEST})
        with pytest.raises(WorkbenchError, match="contains text of a test trace"):
            tune_judge(small, JUDGE)
    assert not model.calls


def test_with_no_cap_a_hosted_judge_spends_at_most_ten_dollars(small):
    def wordy(call):
        """Each call costs $0.50, which no quote foresees."""
        return Says(needs_advice(call), input_tokens=5000)

    with MockModel(wordy) as model:
        add_model_judge(small, model, "anthropic")
        plan = quote_tuning(small, JUDGE, **PRICES)
        assert plan.cost < plan.max_cost == 10 < plan.whole_cost
        assert "at most $10.00" in plan_sentence(plan)
        assert not quote_tuning(small, JUDGE, max_calls=1000, **PRICES).is_reduced
        tuned = tune_judge(small, JUDGE, concurrency=1, **PRICES)
    assert "spending cap of $10.00" in tuned.stopped
    assert 9 < tuned.cost <= 10


@pytest.mark.parametrize("cap", [{"max_calls": 70}, {"max_cost": 5.0}])
def test_a_smaller_search_is_planned_to_fit_the_cap(small, cap):
    with MockModel(needs_advice) as model:
        add_model_judge(small, model)
        plan = quote_tuning(small, JUDGE, **cap, **PRICES)
        tuned = tune_judge(small, JUDGE, **cap, **PRICES)
    assert (plan.is_reduced, tuned.improved) == (True, True)
    assert len(model.calls) <= plan.calls <= cap.get("max_calls", math.inf)
    assert 0 < tuned.cost <= plan.cost <= cap.get("max_cost", math.inf)


def test_a_cap_that_fits_no_search_spends_nothing_and_says_what_would_do(small):
    with MockModel(needs_advice) as model:
        add_model_judge(small, model)
        with pytest.raises(WorkbenchError, match="smallest search needs 48 calls"):
            tune_judge(small, JUDGE, max_calls=47)
        with pytest.raises(WorkbenchError, match=r"needs a spending cap of \$"):
            tune_judge(small, JUDGE, max_cost=0.01, **PRICES)
    assert not model.calls


def test_retries_count_against_the_cap_and_the_search_resumes(small):
    numbers = count(1)

    def respond(call):
        return error(500, retry_after=0) if next(numbers) in (5, 6) else needs_advice(call)

    with MockModel(respond) as model:
        add_model_judge(small, model)
        stopped = tune_judge(small, JUDGE, max_calls=48)
        assert "cap of 48 calls" in stopped.stopped
        assert len(model.calls) == 48
        assert is_unchanged(small)
        resumed = tune_judge(small, JUDGE, max_calls=48)
    assert (resumed.improved, resumed.calls, resumed.new_calls) == (True, 48, 2)


@pytest.mark.parametrize("failure", [error(401, "Bad key"), error(400, "Bad request")])
def test_a_failing_endpoint_is_no_gain(small, failure):
    numbers = count(1)  # calls 25 to 36 check the old version
    with MockModel(lambda call: failure if 24 < next(numbers) <= 36 else needs_advice(call)) as model:
        add_model_judge(small, model)
        tuned = tune_judge(small, JUDGE, max_calls=48)
    assert "Bad" in tuned.stopped
    assert is_unchanged(small)


def test_empty_replies_stop_the_search_and_are_asked_again_when_it_resumes(small):
    with MockModel(lambda _: "") as model:
        add_model_judge(small, model)
        assert "12 replies were empty" in tune_judge(small, JUDGE, max_calls=48).stopped
        assert is_unchanged(small)
        model.respond = needs_advice
        tuned = tune_judge(small, JUDGE, max_calls=48)
    assert (tuned.improved, tuned.check.old.no_verdict) == (True, 0)


def test_a_few_empty_replies_to_the_old_version_are_no_gain(small):
    numbers = count(1)  # calls 25 to 36 check the old version
    with MockModel(lambda call: "" if 24 < next(numbers) <= 30 else needs_advice(call)) as model:
        add_model_judge(small, model)
        tuned = tune_judge(small, JUDGE, max_calls=48, concurrency=1)
    assert (tuned.check.old.no_verdict, tuned.check.gain.value) == (6, 0.5)


def test_a_model_that_never_gives_a_verdict_is_named_as_such(small):
    with MockModel(lambda _: Says("Let me think", ending="length")) as model:
        add_model_judge(small, model)
        assert "no verdict: 12 cut off" in tune_judge(small, JUDGE, max_calls=48).stopped


def test_labels_that_change_during_the_search_leave_the_judge_as_it_was(small):
    def relabel(_):
        add_labels(small, MODE, {f"dev-{n}": "pass" for n in range(24)})

    with MockModel(needs_advice) as model:
        add_model_judge(small, model)
        assert "Labels" in tune_judge(small, JUDGE, max_calls=48, on_step=relabel).stopped
    assert is_unchanged(small)


def test_a_cancelled_search_resumes_without_paying_twice(small):
    def cancel(done, *_):
        if done >= 20:
            raise KeyboardInterrupt

    with MockModel(needs_advice) as model:
        add_model_judge(small, model)
        with pytest.raises(KeyboardInterrupt):
            tune_judge(small, JUDGE, max_calls=60, progress=cancel)
        assert is_unchanged(small)
        tuned = tune_judge(small, JUDGE, max_calls=60)
    assert tuned.improved
    assert tuned.new_calls < tuned.calls == len(model.calls)


def test_an_edit_made_during_the_search_stays_current(small):
    with MockModel(needs_advice) as model:
        add_model_judge(small, model)
        tuned = tune_judge(small, JUDGE, max_calls=48, on_step=lambda _: add_judge(small, JUDGE, examples=0))
    assert "was changed during the search" in tuned.stopped
    assert current_version(small, JUDGE).spec["examples"] == []


def test_too_few_dev_labels_and_judges_with_nothing_to_tune_are_refused(tmp_path):
    project = fill(Store(tmp_path / "project"), dev=18)
    add_judge(project, JUDGE, MODE, "openai:any")
    with pytest.raises(WorkbenchError, match=r"too few dev labels.*9 Fail and 9 Pass"):
        tune_judge(project, JUDGE)
    add_judge(project, "rule", MODE, keywords=["FAULTY"])
    with pytest.raises(WorkbenchError, match="rule judge, which has no prompt"):
        tune_judge(project, "rule")


def test_a_panel_is_tuned_through_its_members(small):
    for name, keyword in (("first", "FAULTY"), ("second", "is FAULTY")):
        add_judge(small, name, MODE, keywords=[keyword])
        run_judge(small, name, "dev")
    add_judge(small, "both", MODE, panel=["first", "second"])
    with pytest.raises(WorkbenchError, match="Tune its members"):
        tune_judge(small, "both")


def test_imported_scores_get_only_a_threshold(tmp_path):
    project, file = Store(tmp_path / "project"), tmp_path / "scored.csv"
    rows = [f"q{n},a{n},{'fail' if n % 2 else 'pass'},{2 if n % 2 else 4}" for n in range(80)]
    file.write_text("\n".join(["question,answer,human,stars", *rows]))
    add_mode(project, MODE, "Promises a refund.")
    import_file(project, file, mode=MODE, label="human", judge=JUDGE, verdict="stars", pass_from=1)
    split(project, MODE)
    tuned = tune_judge(project, JUDGE, max_calls=0)
    assert (tuned.improved, tuned.calls) == (True, 0)
    assert current_version(project, JUDGE).spec["pass_from"] == 3
    assert dev_results(project, JUDGE).counts.tpr.value == 1
    assert tune_judge(project, JUDGE).check is None
