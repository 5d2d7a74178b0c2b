import pytest

from tests.support.mock_model import MockModel, chooses
from tests.support.pages import open_page
from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up
from tests.support.tuning import MODE, fill
from workbench.calibration.confusion import Confusion
from workbench.core.labels import Part, Scope
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause
from workbench.reports.validation import score_in_words
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.versions import current_version
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode
from workbench.workflows.runs.running import run_judge


def labelled(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def run(app, tab):
    app.query_params["tab"] = tab
    assert not app.run().exception
    return app


def test_a_rule_judge_is_made_run_and_edited(project):
    app = open_page(fill(project), "judge")
    app.segmented_control[0].set_value("Keywords").run()
    labelled(app.text_input, "Name").set_value("j")
    labelled(app.button, "Make the judge").click().run()
    assert "keyword" in app.error[0].value
    labelled(app.text_area, "Keywords").set_value("faulty")
    labelled(app.button, "Make the judge").click().run()
    assert "Release it" not in [button.label for button in app.button]
    labelled(app.button, "Run on dev").click().run()
    assert "Release it" in [button.label for button in app.button]
    assert [metric.value for metric in app.metric] == ["75%", "88%"]
    assert sum(button.label.startswith("Send back") for button in app.button) == 6
    run(app, "Edit")
    labelled(app.text_area, "Exceptions").set_value("careful")
    labelled(app.button, "Save").click()
    run(app, "Edit")
    assert current_version(project, "j").spec["exceptions"] == ["careful"]


def test_disagreements_are_paged(project):
    add_judge(fill(project), "j", MODE, keywords=["careful"])
    run_judge(project, "j")
    app, seen = open_page(project, "judge"), set()
    for page in range(1, 5):
        app.query_params["page"] = str(page)
        seen |= {button.key for button in app.run().button if button.label.startswith("Send back")}
    assert seen == {f"second look dev-{n}" for n in range(32)}
    app.segmented_control[0].set_value("missed").run()
    assert (app.query_params["show"], "page" in app.query_params) == ("missed", False)


def test_the_editor_saves_only_a_change_and_the_threshold_is_fitted(project):
    with MockModel(
        lambda call: chooses({"Fail": 0.3 if "sloppy" in call.prompt[-150:] else 0.1, "Pass": 0.7})
    ) as model:
        add_judge(fill(project), "j", MODE, "openai:m", base_url=model.url)
        app = run(open_page(project, "judge"), "Edit")
        labelled(app.button, "Save").click()
        assert "Nothing has changed" in run(app, "Edit").info[0].value
        labelled(app.toggle, "Answer by probability").set_value(True)
        assert "Reply with one word, Pass or Fail." in run(app, "Edit").code[0].value
        labelled(app.button, "Save").click()
        run(app, "Edit")
        run_judge(project, "j")
    assert "default threshold" in run(app, "Results").info[0].value
    assert "passes 16 of the 16 that the experts failed. Tune the judge" in app.warning[-1].value
    labelled(run(app, "Threshold").button, "Use this threshold").click()
    run(app, "Threshold")
    assert current_version(project, "j").spec["threshold"] == 0.2


@pytest.mark.parametrize("kind", ["recorded", "python", "before any label"])
def test_every_tab_opens(project, kind):
    if kind == "recorded":
        add_verdicts(fill(project), MODE, "j", {"dev-1": "pass", "test-1": "pass"})
    elif kind == "python":
        add_judge(fill(project), "j", MODE, lambda trace: "pass")
        run_judge(project, "j", "labelled")
    else:
        add_mode(project, MODE, "Anything.")
        add_judge(project, "j", MODE, "hf:some/model")
    app = open_page(project, "judge")
    for tab in [tab.label for tab in app.tabs]:
        assert not run(app, tab).error
        assert not any("test-1" in text.value for text in app.text)


def test_a_recorded_judge_leads_to_one_that_can_be_tuned_and_says_what_that_cannot_see(project):
    add_verdicts(fill(project), MODE, "imported", {"dev-1": "pass"})
    add_judge(project, "j", MODE, "openai:m", base_url="http://127.0.0.1:1/v1", parts=["system"])
    app = open_page(project, "judge", Judge="imported")
    labelled(app.button, "Tune j instead").click().run()
    assert "Edit" in [tab.label for tab in app.tabs]
    assert any("parts of your traces: earlier turns." in caption.value for caption in app.caption)


@pytest.mark.parametrize("name", ["judge", "validate"])
def test_a_changed_definition_leads_to_labelling_again(project, name):
    add_judge(fill(project), "rule", MODE, keywords=["FAULTY"])
    edit_mode(project, MODE, definition="Promises money back.")
    assert "48 traces must be labelled again" in open_page(project, name).info[0].value


def links(app):
    return [link.proto.label.strip("*") for link in app.get("page_link")]


def test_only_a_judge_that_is_worth_it_and_has_no_validation_is_sent_to_be_validated(project):
    add_judge(fill(project), "j", MODE, keywords=["careful"])
    run_judge(project, "j")
    app = open_page(project, "judge")
    assert ("no better than guessing" in app.warning[-1].value, links(app)) == (True, [])
    add_judge(project, "j", keywords=["faulty"])
    run_judge(project, "j")
    assert links(app.run()) == ["Good enough? Validate it on the test split"]
    project.validate("j")
    assert links(app.run()) == ["This version is validated. See its figures on the test split"]


def test_pages_open_on_the_released_judge_or_else_the_validated_or_else_the_newest(project):
    def first_shown():
        return labelled(open_page(project, "validate").selectbox, "Judge").value

    fill(project)
    for name in ("oldest", "validated", "newest"):
        add_judge(project, name, MODE, keywords=["faulty"])
    assert first_shown() == "newest"
    project.validate("validated")
    assert first_shown() == "validated"
    project.release_judge("oldest")
    assert first_shown() == "oldest"


def test_a_split_that_is_large_enough_does_not_press_for_more(project):
    def kind_of_button():
        return labelled(open_page(project, "split").button, "Add them").proto.type

    def label_more(batch, count):
        traces = made_up([f"{batch}{n}" for n in range(count)])
        add_traces(project, batch, traces)
        add_labels(project, MODE, {trace.id: ("pass", "fail")[n % 2] for n, trace in enumerate(traces)})

    fill(project)
    label_more("second", 160)
    assert kind_of_button() == "primary"
    project.split(MODE)
    label_more("third", 2)
    assert kind_of_button() == "secondary"


@pytest.mark.parametrize(
    ("counts", "words"),
    [((5, 0, 0, 0), "caught 5 of 5 failures"), ((0, 0, 2, 1), "passed 2 of 3 good answers")],
)
def test_a_class_with_no_traces_goes_unmentioned(counts, words):
    assert score_in_words(Confusion(*counts), Scope.ANSWER) == words


def test_a_trace_with_no_answer_counts_once_in_a_repeat_and_is_no_reason_to_validate_again(project):
    silent = {part: Trace(f"silent-{part}", f"Hello {part}?", None) for part in (Part.DEV, Part.TEST)}
    add_traces(fill(project), "labelled", list(silent.values()))
    add_labels(project, MODE, {trace.id: "fail" for trace in silent.values()})
    with project.write() as db:
        assign_parts(db, MODE, {trace.id: part for part, trace in silent.items()})
    with MockModel() as model:
        add_judge(project, "j", MODE, "openai:m", base_url=model.url, examples=0)
        project.validate("j")
    assert project.quote_repeat("j", 2).unasked == {Cause.NO_ANSWER: 1}
    assert not labelled(open_page(project, "validate").expander, "Validate again").proto.expanded
