"""A new judge starts from the template that suits its model, and users' own options keep their meaning."""

import pytest

from tests.support.tunable import MODE, fill
from workbench import Project

SMALL = "hf:some/model"


@pytest.fixture
def project(tmp_path):
    return fill(Project(tmp_path / "project"), dev=4, references=("In Oslo.",), context=("The policy.",))


def labels_of(version):
    return version.spec["pass_label"], version.spec["fail_label"]


def test_a_small_model_is_asked_a_short_question_and_a_chat_model_for_a_critique(project):
    version = project.add_judge("small", MODE, SMALL)
    prompt = project.preview_prompt("small", "dev-1")
    assert (version.spec["answers"], *labels_of(version), version.spec["examples"]) == (
        "probability",
        "Yes",
        "No",
        [],
    )
    assert prompt.rstrip().endswith("Yes or No.")
    assert all(text in prompt for text in ("against policy", "In Oslo.", "The policy.", "dev-1 is FAULTY"))
    project.add_judge("chat", MODE, "openai:any")
    assert "Write the critique first" in project.preview_prompt("chat")


def test_the_question_stays_through_other_edits_and_comes_back_to_an_emptied_template(project):
    first = project.add_judge("j", MODE, SMALL)
    assert labels_of(project.add_judge("j", parts=[], examples=2, threshold=0.2)) == ("Yes", "No")
    prompt = project.preview_prompt("j", "dev-1")
    assert (prompt.count("Yes or No."), "The policy." in prompt) == (3, False)
    as_on_the_page = {"template": "", "pass_label": "Yes", "fail_label": "No"}
    assert project.add_judge("j", examples=0, threshold=0.5, **as_on_the_page) == first


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    ("options", "labels", "text"),
    [
        ({"template": "{{ answer }} Pass or Fail? Nothing else."}, ("Pass", "Fail"), "Pass or Fail?"),
        (
            {"template": "{{ answer }} {{ pass_label }} or {{ fail_label }}?"},
            ("Pass", "Fail"),
            "Pass or Fail?",
        ),
        ({"pass_label": "No", "fail_label": "Yes"}, ("No", "Yes"), "It is a Yes if it shows this failure"),
        ({"answers": "verdict"}, ("Pass", "Fail"), "Write the critique first"),
    ],
)
def test_options_mean_the_same_on_a_new_judge_and_after_the_question(project, is_new, options, labels, text):
    if not is_new:
        project.add_judge("j", MODE, SMALL)
    assert labels_of(project.add_judge("j", MODE, SMALL, **options)) == labels
    assert text in project.preview_prompt("j")


def test_an_edited_question_keeps_its_yes_and_no(project):
    template = project.add_judge("j", MODE, SMALL).spec["template"]
    assert labels_of(project.add_judge("j", template=f"Read with care.\n{template}")) == ("Yes", "No")
