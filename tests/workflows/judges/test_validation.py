import json

import pytest

from tests.support.mock_model import MockModel, default_reply, error
from tests.support.projects import add_labels, add_traces, add_verdicts, made_up, parts_of
from workbench import WorkbenchError
from workbench.core.labels import Part, Queue
from workbench.core.verdicts import Cause, NoVerdict
from workbench.reports.text import as_text
from workbench.reports.validation import validation_blocks


def ids(prefix, n):
    return [f"{prefix}{index}" for index in range(n)]


def reference_project(project):
    """27 of 30 failures caught, 46 of 50 passes confirmed, and 1,700 of 2,000 passed in production.

    Ten more failures were hunted, and the judge catches them all.
    """
    project.add_mode("m", "Wrong.")
    failures, passes, production = ids("f", 30), ids("p", 52), ids("x", 2000)
    hunted = ids("h", 10)
    add_traces(project, "labelled", made_up(failures + passes + hunted))
    add_traces(project, "production", made_up(production))
    add_labels(project, "m", dict.fromkeys(failures, "fail"), queue=Queue.RANDOM)
    add_labels(project, "m", dict.fromkeys(hunted, "fail"), queue=Queue.SIMILAR)
    add_labels(project, "m", dict.fromkeys(passes, "pass"))
    flagged = {*hunted, *failures[:27], *passes[:4], *production[:300]}
    judged = failures + hunted + passes[:50] + production
    verdicts = {id_: "fail" if id_ in flagged else "pass" for id_ in judged}
    add_verdicts(project, "m", "j", verdicts | {passes[50]: NoVerdict(Cause.REFUSED)})
    project.split("m", shares=(0, 0, 1))


def tunable_project(project):
    project.add_mode("m", "Wrong.")
    labels = dict.fromkeys(ids("FAULTY", 100), "fail") | dict.fromkeys(ids("fine", 100), "pass")
    add_traces(project, "labelled", made_up(labels))
    add_labels(project, "m", labels)
    project.split("m")
    return labels


def test_the_reference_counts_reach_every_form_of_the_report(project, cli, tmp_path):
    reference_project(project)
    result = cli("validate", "j")
    counts = ("failures_caught", "failures_missed", "passes_confirmed", "false_alarms", "no_verdict")
    assert [result[name] for name in counts] == [27, 3, 46, 4, 2]
    assert (result["tpr"]["value"], result["tnr"]["value"], result["test_openings"]) == (0.9, 0.92, 1)
    assert (result["tpr"]["low"], result["tpr"]["high"]) == pytest.approx((0.7438, 0.9654), abs=1e-4)

    for suffix in ("html", "md", "json"):
        cli("report", "j", "--batch", "production", "--width", 0.05, "--out", tmp_path / f"r.{suffix}")
    data = json.loads((tmp_path / "r.json").read_text())
    assert data["pass_rate"]["corrected"]["value"] == pytest.approx(0.914634, abs=1e-6)
    assert data["validation"]["test_openings"] == 1
    for suffix in ("html", "md"):
        text = (tmp_path / f"r.{suffix}").read_text()
        wanted = (
            "91.5%",
            "90.0% (74.4% to 96.5%)",
            "30 failures, 50 passes, 2 with no verdict",
            data["date"],
        )
        for words in (*wanted, result["fingerprint"], "30 labelled in random order", "10 found by likeness"):
            assert words in text
        assert "150 in every 1,000: 77 real failures and 73 false alarms" in text


def test_nothing_shows_test_results_before_the_split_is_opened(project, cli, tmp_path):
    reference_project(project)
    report = cli("report", "j", "--batch", "production", "--out", tmp_path / "r.md")
    assert "not validated" in report["validation"]["undefined"]
    assert "not validated" in report["pass_rate"]["corrected"]["undefined"]
    assert cli("status")["modes"][0]["test"] is None
    assert "(TPR)" not in (tmp_path / "r.md").read_text()
    assert project.openings_of_test("m") == []


def test_openings_and_versions_are_counted_and_a_new_version_is_stale(project):
    tunable_project(project)
    project.add_judge("rule", "m", keywords=["FAULTY1"])
    project.validate("rule")
    project.validate("rule")
    project.add_judge("rule", keywords=["FAULTY2"])
    assert "stale" in project.validation_of("rule").reason
    result = project.validate("rule")
    assert (result.test_openings, result.versions_scored) == (3, 2)
    project.retire_test_split("m")
    assert project.validation_of("rule").test_openings == 3
    assert project.openings_of_test("m") == []


def test_only_a_change_of_meaning_makes_a_validation_stale(project):
    reference_project(project)
    project.validate("j")
    project.edit_mode("m", definition="Wrong, that is.", wording_only=True)
    assert not project.validation_of("j").stale
    project.edit_mode("m", definition="Rude.")
    assert "definition" in project.validation_of("j").stale
    assert "stale" in project.estimate("j", "production").corrected.reason


@pytest.mark.parametrize(("missed_on_test", "dropped"), [(2, False), (20, True)])
def test_a_real_drop_from_dev_is_flagged_and_noise_is_not(project, cli, missed_on_test, dropped):
    labels = tunable_project(project)
    in_test = [
        id_ for id_, part in parts_of(project, "m").items() if part is Part.TEST and labels[id_] == "fail"
    ]
    add_verdicts(project, "m", "j", labels | dict.fromkeys(in_test[:missed_on_test], "pass"))
    result = cli("validate", "j")
    assert (result["dev"]["tpr"]["value"], result["tpr_dropped"], result["tnr_dropped"]) == (
        1,
        dropped,
        False,
    )


def test_a_judge_that_cannot_run_leaves_the_split_sealed(project):
    tunable_project(project)
    with MockModel(lambda call: error(401, "Bad key")) as model:
        project.add_judge("j", "m", "openai:mock", base_url=model.url)
        with pytest.raises(WorkbenchError, match="could not be judged"):
            project.validate("j")
    assert project.openings_of_test("m") == []


def test_failed_calls_make_the_command_incomplete_until_it_is_run_again(project, cli):
    tunable_project(project)
    with MockModel(
        lambda call: error(400, "No") if "fine1" in call.prompt[-400:] else default_reply(call)
    ) as model:
        project.add_judge("j", "m", "openai:mock", base_url=model.url, examples=0)
        first = cli("validate", "j", code=1)
        assert project.openings_of_test("m") == []
        model.respond = default_reply
        second = cli("validate", "j")
    assert "sealed" in first["error"]
    assert (second["no_verdict"], second["false_alarms"], second["failures_missed"]) == (0, 0, 0)


def test_a_report_states_that_self_judging_was_allowed(project, tmp_path):
    tunable_project(project)
    project.add_judge("j", "m", "openai:mock", allow_self_judging=True)
    project.report("j", out=tmp_path / "r.html")
    assert "written by its own model" in (tmp_path / "r.html").read_text()
    with pytest.raises(WorkbenchError, match=r"\.html, \.md or \.json"):
        project.report("j", out=tmp_path / "r.pdf")


def test_the_next_step_leads_through_the_whole_loop(project):
    def step():
        found = project.status()
        return (found.next or found.modes[0].next).page

    project.create()
    assert step() == "data"
    labels = dict.fromkeys(ids("FAULTY", 80), "fail") | dict.fromkeys(ids("fine", 80), "pass")
    add_traces(project, "b", made_up([*labels, *ids("FAULTY-", 30), *ids("fine-", 90)]))
    moves = {
        "read": lambda: project.add_note(next(iter(labels)), "Wrong."),
        "notes": lambda: project.group_notes("m", [1]) and project.promote_group("m"),
        "label": lambda: add_labels(project, "m", labels),
        "split": lambda: project.split("m"),
        "judge": lambda: project.add_judge("j", "m", patterns=["FAULTY"]) and project.run_judge("j"),
        "validate": lambda: project.validate("j"),
        "pass_rate": lambda: project.run_judge("j", "b"),
        "report": lambda: project.edit_mode("m", definition="Rude."),
    }
    for page, move in moves.items():
        assert step() == page
        move()
    assert project.status().modes[0].next.action == "Relabel 160 traces"


def test_a_validation_goes_stale_when_its_labels_change_sides_or_are_deleted(project):
    reference_project(project)
    project.validate("j")
    add_labels(project, "m", {"f0": "pass"}, labeller="second")
    assert not project.validation_of("j").stale  # a tie settles nothing
    add_labels(project, "m", {"f0": "pass"}, labeller="third")
    assert "1 of the test labels" in project.estimate("j", "production").corrected.reason
    assert project.validate("j").validation.test.failures == 29
    assert project.estimate("j", "production").headline == "corrected"
    project.delete_batch("labelled")
    assert "82 of the test labels" in project.estimate("j", "production").corrected.reason


def test_home_follows_the_judge_validated_last_and_offers_only_possible_steps(project):
    tunable_project(project)
    project.add_judge("good", "m", patterns=["FAULTY"])
    project.add_judge("blind", "m", patterns=["never"])
    assert "not shown to beat chance" in as_text(validation_blocks(project.validate("blind")))
    assert project.status().modes[0].next.action == "Improve the judge"
    project.validate("good")
    assert project.status().modes[0].judge == "good"
    project.retire_test_split("m")
    project.add_judge("good", patterns=["FAULT"])
    project.add_judge("blind", patterns=["ever"])
    assert project.status().modes[0].next.page == "label"


def test_a_validation_records_when_its_model_shuts_down(sqlite_project, tmp_path):
    tunable_project(sqlite_project)
    with MockModel(shutdown_dates={"mock": "2027-01-14"}) as model:
        sqlite_project.add_judge("j", "m", "openai:mock", base_url=model.url, examples=0)
        result = sqlite_project.validate("j")
    assert result.as_json()["model_ends"] == "2027-01-14"
    sqlite_project.report("j", out=tmp_path / "r.md")
    assert "down on 2027" in (tmp_path / "r.md").read_text()


def test_a_reasoning_effort_is_part_of_the_version_and_reaches_the_model(project, cli):
    tunable_project(project)
    with MockModel() as model:
        first = project.add_judge("j", "m", "openai:mock", base_url=model.url, examples=0)
        assert cli("judge", "add", "j", "--reasoning-effort", "Low")["fingerprint"] != first.fingerprint
        project.run_judge("j")
    assert {call.body["reasoning_effort"] for call in model.calls} == {"low"}
