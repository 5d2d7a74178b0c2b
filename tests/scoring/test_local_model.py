"""G-Eval on a real model, whose back end scores every label for every input in batches."""

import pytest

from tests.models.test_hugging_face import flan  # noqa: F401
from tests.support.projects import add_traces
from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.workflows.scores.score_results import score, scored_traces
from workbench.workflows.scores.scorers import add_scorer

REVIEWS = ["I loved it. Wonderful!", "Awful. It broke at once and I hate it."]
SETTINGS = {
    "scale": "negative=-1, positive=1",
    "template": "Review: {{ answer }}\nIs it positive or negative?",
}


@pytest.fixture
def reviews(project, flan):  # noqa: F811
    add_traces(project, "b", [Trace(str(n), "?", f"{REVIEWS[n % 2]} Order {n}.") for n in range(35)])
    add_scorer(project, "tone", flan.model, **SETTINGS)
    return project


def test_each_input_gets_its_own_score_with_a_short_last_batch(reviews):
    assert score(reviews, "tone", "b").summary.scored == 35
    for trace, given in scored_traces(reviews, "tone", "b"):
        assert given.value == pytest.approx(-1 if int(trace.id) % 2 else 1, abs=0.3)


@pytest.mark.parametrize("scale", ["1-5", "poor=0, fair=1, good=2"])
def test_the_default_prompt_gets_a_small_model_to_choose_a_label(project, flan, scale):  # noqa: F811
    add_traces(
        project,
        "b",
        [Trace(city, "What is the capital of France?", city, ("Paris",)) for city in ("Paris", "Rome")],
    )
    add_scorer(project, "right", flan.model, criteria="Is the answer correct?", scale=scale)
    assert score(project, "right", "b").summary.scored == 2


def test_a_wrong_count_from_the_back_end_raises(reviews, monkeypatch):
    from workbench.models.providers.hugging_face import LocalModel

    weigh = LocalModel._weigh
    monkeypatch.setattr(LocalModel, "_weigh", lambda *arguments: weigh(*arguments)[1:])
    with pytest.raises(WorkbenchError, match="replies to"):
        score(reviews, "tone", "b")
    assert scored_traces(reviews, "tone", "b") == []
