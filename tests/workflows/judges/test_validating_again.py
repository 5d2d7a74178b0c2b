"""What a second validation asks for, and what it must not."""

import pytest

from tests.support.mock_model import MockModel, Says
from tests.support.projects import add_labels, add_traces, made_up
from workbench.calibration.headline import NextStep
from workbench.core.errors import IncompleteRunError
from workbench.reports.text import as_text
from workbench.reports.validation import validation_blocks

TEST_SIZE = 40


def truthful(call):
    return "Verdict: Fail" if "FAULTY" in call.prompt else "Verdict: Pass"


def as_model(name, respond=truthful):
    return lambda call: Says(respond(call), model=name)


def lenient(call):
    return "Verdict: Pass" if "FAULTY1" in call.prompt else truthful(call)


@pytest.fixture
def model(project):
    labels = {
        f"{word}{n}": label for word, label in (("FAULTY", "fail"), ("fine", "pass")) for n in range(20)
    }
    project.add_mode("m", "Wrong.")
    add_traces(project, "labelled", made_up(labels))
    add_labels(project, "m", labels)
    project.split("m", shares=(0, 0, 1))
    with MockModel(truthful) as served:
        project.add_judge("j", "m", "openai:mock", base_url=served.url, template="{{ answer }}")
        yield served


def run_on_new_batch(project, name):
    add_traces(project, name, made_up([f"{name}-{'FAULTY0' * (n < 2)}{n}" for n in range(10)]))
    project.run_judge("j", name)


@pytest.mark.parametrize("empty", ["", " \n"])
def test_empty_replies_keep_the_split_sealed_and_only_they_are_asked_again(project, model, empty):
    model.respond = lambda call: empty if "fine1" in call.prompt else lenient(call)
    with pytest.raises(IncompleteRunError, match=r"stays sealed.* 11 empty replies"):
        project.validate("j")
    model.respond = truthful
    assert project.plan_validation("j").calls == 11
    result = project.validate("j")
    assert (len(model.calls), result.test_openings) == (TEST_SIZE + 11, 1)
    assert (result.validation.test.no_verdict, result.validation.test.failures_missed) == (0, 11)


def test_a_retry_opens_the_split_only_if_it_brings_a_verdict(project, model):
    model.respond = lambda call: Says("No.", "refusal") if "fine7" in call.prompt else truthful(call)
    assert "Why there was no verdict: 1 refused." in as_text(validation_blocks(project.validate("j")))
    assert (project.validate("j", retry=True).test_openings, len(model.calls)) == (1, TEST_SIZE + 1)
    model.respond = truthful
    result = project.validate("j", retry=True)
    assert (result.test_openings, result.validation.causes) == (2, {})


def test_a_new_model_is_validated_once_and_each_batch_keeps_its_own_validation(project, model):
    model.respond = as_model("old")
    project.validate("j")
    run_on_new_batch(project, "march")
    model.respond = as_model("new", lenient)
    run_on_new_batch(project, "april")
    assert project.estimate("j", "april").next_step is NextStep.VALIDATE
    assert (project.validation_of("j").new_models, project.plan_validation("j").calls) == (["new"], TEST_SIZE)

    result = project.validate("j")
    assert (result.validation.models, result.new_models) == (("new",), [])
    missed = [project.estimate("j", batch).validation.test.failures_missed for batch in ("march", "april")]
    assert missed == [0, 11]

    model.respond, calls = as_model("new"), len(model.calls)
    assert project.validate("j", retry=True).validation.test.failures_missed == 11
    assert len(model.calls) == calls


def test_a_stray_model_id_redraws_no_verdict_of_the_usual_model(project, model):
    model.respond = as_model("usual", lenient)
    project.validate("j")
    model.respond = as_model("stray")
    run_on_new_batch(project, "april")
    model.respond = as_model("usual")
    assert project.validate("j").validation.test.failures_missed == 11
    assert project.estimate("j", "april").next_step is NextStep.AUDIT


def test_a_model_that_only_a_pinned_judge_has_met_can_be_validated(project, model):
    project.validate("j")
    model.respond = as_model("new")
    assert "Validate it again" in project.pinned_judge("j")("Why?", "So.").verdict.detail
    project.validate("j")
    assert project.pinned_judge("j")("Why?", "So.").verdict.value == "pass"
