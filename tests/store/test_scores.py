import pytest

from tests.support.projects import add_traces, made_up
from workbench.core.verdicts import Cause, NoVerdict
from workbench.scoring.scale import Score
from workbench.store import scores
from workbench.store.data import batches


def test_totals_follow_new_scores_and_retries(project):
    add_traces(project, "b", made_up("abcde"))
    failed, refused = Score(NoVerdict(Cause.ERROR)), Score(NoVerdict(Cause.REFUSED))
    with project.write() as db:
        scorer, batch = scores.save_scorer(db, "s", "1", {}), batches.named(db, "b")
        scores.save(db, scorer, batch, {"a": Score(1), "b": Score(5), "c": failed, "d": refused})
        scores.save(db, scorer, batch, {"b": Score(2), "c": Score(6)})
        assert scores.totals(db, scorer, batch) == (3, 3, pytest.approx(14 / 3), {Cause.REFUSED: 1}, 1)
