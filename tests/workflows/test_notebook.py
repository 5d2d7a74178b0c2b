import inspect
import pickle
import subprocess
import sys
from html.parser import HTMLParser
from typing import get_origin

import pytest

from tests.support.pairs import better, outputs
from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from tests.support.rates import JUDGE, MODE, add_batch, standard_example
from workbench import Project, Trace
from workbench.core.plain import jsonable
from workbench.workflows.notebook import ROWS, Rows

ODD = '<img src="x"> <b>$a$</b> & co'
HARMLESS_TAGS = {"div", "style", "h2", "p", "pre", "span", "table", "thead", "tr", "th", "td"}
HARMLESS_TAGS |= {"svg", "line", "circle", "text"}


class Displayed(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        if self.lasttag != "style":
            self.text += data


def results_of(project, folder):
    """One of each kind, with markup in every name."""
    standard_example(project)
    add_batch(project, ODD, (60, 5, 200, 15), lambda trace, label: trace._replace(metadata={ODD: label}))
    project.add_mode(ODD, ODD)
    add_traces(
        project, "notes", [Trace(f"n{at}", f"{ODD} {at}?", ODD, references=(ODD,)) for at in range(60)]
    )
    labels = {f"n{at}": ("pass", "fail")[at % 2] for at in range(60)}
    add_labels(project, ODD, labels, labeller=ODD)
    add_labels(project, ODD, labels)
    split = project.split(ODD)
    add_verdicts(project, ODD, ODD, dict.fromkeys(labels, "pass"))
    project.add_judge("rule", ODD, "rule:match", keywords=["co"])
    project.run_judge("rule")
    project.add_judge("rule", keywords=["other"])
    project.run_judge("rule")
    [read] = project.next_to_read(batch=ODD)
    project.group_notes(ODD, [project.add_note(read.id, ODD, found_by="random").id])
    project.compare({ODD: outputs("old", 1), "new": outputs("new", 2)}, better, name="bots")
    project.add_scorer("overlap", "overlap")
    (folder / "new.csv").write_text("question,answer\nWhy?,Because.\n")
    return {
        "import": project.import_file(folder / "new.csv", batch="new"),
        "pass rate": project.estimate(JUDGE, ODD),
        "validation": project.validation_of(JUDGE),
        "no validation": project.validation_of(ODD),
        "dev": project.dev_results(ODD),
        "history": project.judge_history("rule"),
        "versions": project.compare_versions("rule", 1, 2),
        "disagreements": project.disagreements(ODD),
        "changed cases": project.changed_cases(project.compare_versions("rule", 1, 2), ["n0", "n1", "n2"]),
        "difference": project.compare_batches(JUDGE, ODD, "live"),
        "gate": project.gate(JUDGE, batch=ODD, baseline="live"),
        "trend": project.trend(JUDGE),
        "slices": project.slices(JUDGE, ODD, ODD),
        "plan": project.plan(JUDGE, ODD, 0.2),
        "scorecard": project.overview(ODD, baseline="live"),
        "report": project.report(JUDGE),
        "audit": project.audit(JUDGE, ODD, labels=20),
        "audit of all": project.audit_all_modes(ODD, labels=20),
        "runs": project.run_judges("notes"),
        "agreement": project.agreement(ODD),
        "split": split,
        "shares": project.note_shares(),
        "groups": project.list_groups(),
        "notes": project.list_notes(),
        "traces": project.list_traces(batch="notes"),
        "leaderboard": project.leaderboard("bots"),
        "score": project.score("overlap", "notes"),
        "score summary": project.score_summary("overlap", "notes"),
        "scored": project.scored_traces("overlap", "notes"),
        "status": project.status(),
        "modes": project.list_modes(),
        "mode": project.list_modes()[1],
        "judges": project.list_judges(),
        "empty": project.list_invites(),
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    return results_of(Project(folder / "project"), folder)


def test_every_result_displays_and_text_stays_text(results):
    shown = {name: Displayed(result) for name, result in results.items()}
    assert [
        name for name in shown if not (shown[name].text.strip() and shown[name].tags <= HARMLESS_TAGS)
    ] == []
    for name in ("pass rate", "scorecard", "leaderboard", "shares", "disagreements", "traces", "mode"):
        assert ODD in shown[name].text, name
    for name in ("pass rate", "validation", "dev", "difference", "gate", "scorecard", "leaderboard", "trend"):
        assert "svg" in shown[name].tags, name


def test_each_list_stays_a_list_and_has_a_dataframe(results):
    for result in results.values():
        if type(result) in ROWS:
            assert len(result.to_dataframe()) == len(ROWS[type(result)](result))
    trend = results["trend"]
    assert list(trend.to_dataframe()["pass_rate.low"]) == [rate.pass_rate.low for rate in trend]
    assert {"trace.id", "score.value"} <= set(results["scored"].to_dataframe())
    assert (results["empty"], jsonable(results["empty"])) == ([], [])
    assert pickle.loads(pickle.dumps(results["modes"])) == list(results["modes"])


def test_a_long_list_shows_its_first_rows():
    shown = Displayed(Rows(made_up(map(str, range(1000)))))
    assert ("20 of 1,000 rows" in shown.text, "to 999" in shown.text) == (True, False)


def test_whatever_a_method_returns_as_a_list_has_a_dataframe():
    for name, method in inspect.getmembers(Project, inspect.isfunction):
        returned = inspect.signature(method).return_annotation
        if isinstance(returned, type) and not get_origin(returned) and issubclass(returned, list):
            assert returned in ROWS, name


def test_pandas_is_imported_only_for_a_dataframe(sqlite_project):
    sqlite_project.add_mode(MODE, "Goes wrong.")
    script = "import sys, workbench; workbench.Project(sys.argv[1]).list_modes()._repr_html_(); "
    script += "sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, sqlite_project.location]).returncode == 0
