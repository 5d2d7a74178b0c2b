import pytest

from tests.support.pages import open_page
from tests.support.pairs import outputs
from tests.support.projects import add_traces
from tests.support.tuning import MODE, fill
from workbench.core.traces import Trace
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.pairs.comparisons import set_up_comparison


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    assert not app.error


def shown(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize("name", ["scores", "probes"])
def test_an_empty_project_leads_on(project, name):
    assert "yet" in open_page(project, name).info[0].value


def test_making_a_scorer_scoring_and_setting_a_threshold(project):
    answers = [
        Trace(str(n), "?", "a b" if n % 2 else "c", ("a b",), metadata={"side": n % 2}) for n in range(8)
    ]
    add_traces(fill(project), "answers", answers)
    app = open_page(project, "scores")
    app.segmented_control[0].set_value("Overlap with the reference").run()
    app.text_input[0].set_value("overlap")
    press(app, "Make the scorer")
    press(app, "Score the batch")
    assert "Mean score 0.500" in shown(app)
    assert ">side<" in shown(app)
    app = open_page(project, "scores", Tab="Traces")
    assert [*app.dataframe[0].value["Score"]] == ["0"] * 4 + ["1"] * 4
    press(open_page(project, "scores", Tab="Make a pass/fail judge"), "Make the judge")
    assert [version.spec["pass_from"] for version in list_judges(project, MODE)] == [0.5]


def test_probing_a_rule_judge_and_a_pair_judge(project):
    add_judge(fill(project), "rule", MODE, patterns=[r"(?s)FAULTY.*FAULTY"])
    systems = {name: [t._replace(references=("Quality 2",)) for t in outputs(name, 2)] for name in "ab"}
    set_up_comparison(project, systems, "overlap")
    app = open_page(project, "probes")
    press(app, "Run the probes")
    assert "flips its verdict in 43.8%" in shown(app)
    app.selectbox[0].set_value("comparison (pairwise)").run()
    press(app, "Run the probes")
    assert "survives a swap of sides in 100.0%" in shown(app)
    add_judge(project, "rule", patterns=["FAULTY"])
    assert open_page(project, "probes").selectbox[0].value == "comparison (pairwise)"
