"""Panels and cascades, from the fit to production."""

import json
import random

import pytest
from typer.testing import CliRunner

from tests.support.combined import DEV, MODE, NEW, TEST, fill, knows_best, record, traces, truth
from tests.support.mock_model import MockModel
from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts
from workbench import NoVerdict, Project, Trace, Undefined, Verdict, WorkbenchError
from workbench.__main__ import app
from workbench.calibration import panel_weights
from workbench.core.labels import Part
from workbench.core.verdicts import Cause, Outcome
from workbench.judges.spec import JudgeSpec
from workbench.store.judges import outcomes
from workbench.store.labelling import modes
from workbench.workflows.judges.versions import recorded_version

PRICED = {"input_price": 1000.0, "output_price": 1000.0}


@pytest.fixture(autouse=True)
def one_penalty(monkeypatch):
    """Choosing it takes most of a fit's time, and is tested with the weights."""
    monkeypatch.setattr(panel_weights, "_penalty", lambda *_: 3)


@pytest.fixture
def filled(sqlite_project):
    return fill(sqlite_project)


@pytest.fixture
def model():
    with MockModel(knows_best) as served:
        yield served


def add_gpt(project, model, name="gpt", **settings):
    project.add_judge(name, MODE, f"openai:{name}", base_url=model.url, max_tokens=20, **settings)
    project.run_judge(name, **PRICED)
    model.calls.clear()


def invoke(project, *words):
    return CliRunner().invoke(app, [*words, "--project", project.location], catch_exceptions=False)


def import_verdicts(project, folder, judge, numbers):
    rows = [
        {"id": trace.id, "question": trace.question, "answer": trace.answer, "said": truth(number)}
        for number, trace in zip(numbers, traces(numbers), strict=True)
    ]
    (folder / "new.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project.import_file(folder / "new.jsonl", mode=MODE, judge=judge, verdict="said")


def test_a_cascade_calls_its_dear_judge_only_where_needed_and_quotes_that(filled, model):
    add_gpt(filled, model)
    filled.add_judge("thrifty", cascade=["blatant", "gpt"])
    dev = filled.dev_results("thrifty")
    assert (dev.counts.failures_caught, dev.counts.passes_confirmed, dev.asked_dear) == (20, 20, 30)
    assert (filled.plan_run("thrifty").to_judge, model.calls) == (0, [])

    quote = filled.plan_run("thrifty", "new")
    assert (quote.calls, "'gpt' is asked only where 'blatant' is unsure" in quote.note) == (15, True)
    assert filled.run_judge("thrifty", "new").asked_dear == len(model.calls) == 15
    assert filled.plan_run("gpt", "new").calls == 5


def test_the_quote_allows_for_the_dear_calls_that_follow_a_cheap_model(filled, model):
    add_gpt(filled, model)
    model.respond = lambda call: "Fail" if "Blatant" in call.prompt else "Pass"
    add_gpt(filled, model, "mini")
    filled.add_judge("thrifty", cascade=["mini", "gpt"])
    assert filled.plan_run("thrifty", "new").calls == 20 + 15


def test_a_failing_cheap_judge_sends_nothing_to_the_dear_one(filled, model):
    def fragile(trace):
        if int(trace.id[1:]) in NEW:
            raise OSError("Down.")
        return "fail" if "Blatant" in trace.answer else "pass"

    add_gpt(filled, model)
    filled.add_judge("fragile", MODE, fragile)
    filled.add_judge("thrifty", cascade=["fragile", "gpt"])
    assert (filled.run_judge("thrifty", "new").errors, model.calls) == (20, [])


def test_a_dear_function_is_called_once_where_needed_and_never_for_a_quote(filled, model, capsys):
    def dear(trace):
        print(trace.id)
        return "pass" if "Fine" in trace.answer else "fail"

    model.respond = lambda call: "Fail" if "Blatant" in call.prompt else "Pass"
    add_gpt(filled, model, "mini")
    filled.run_judge("mini", "new")
    filled.add_judge("dear", MODE, dear)
    filled.add_judge("thrifty", cascade=["mini", "dear"])
    assert len(capsys.readouterr().out.split()) == len(DEV)
    filled.plan_run("thrifty", "new")
    filled.run_judge("thrifty", "new")
    assert len(capsys.readouterr().out.split()) == 15


def test_running_all_judges_leaves_out_the_dear_one_unless_it_alone_is_released(filled, model):
    add_gpt(filled, model)
    filled.add_judge("thrifty", cascade=["blatant", "gpt"])
    assert filled.plan_runs("new").calls == 15
    assert (filled.run_judges("new").left_out, len(model.calls)) == (["gpt"], 15)
    filled.add_judge("both", panel=["blatant", "gpt"])
    filled.add_judge("thrifty", cascade=["blatant", "both"])
    assert filled.run_judges("new").left_out == ["both", "gpt"]
    filled.release_judge("gpt")
    assert filled.plan_runs("new").calls == 5
    filled.release_judge("thrifty")
    assert filled.plan_runs("new").calls == 0


def test_a_draft_cascade_does_not_keep_a_validated_judge_from_running(filled, model):
    add_gpt(filled, model)
    filled.validate("gpt")
    filled.add_judge("thrifty", cascade=["blatant", "gpt"])
    assert filled.plan_runs("new").calls == 20
    filled.validate("thrifty")
    assert filled.plan_runs("new").calls == 15


def test_a_dear_judge_that_no_test_trace_reached_is_not_a_new_model(filled, model):
    add_gpt(filled, model)
    add_gpt(filled, model, "mini")
    filled.add_judge("thrifty", cascade=["mini", "gpt"])
    model.respond = lambda call: "No idea." if is_hard_for_mini(call) else knows_best(call)
    assert filled.run_judge("thrifty", "labelled").asked_dear == 0
    assert filled.run_judge("thrifty", "new").asked_dear == 1
    model.calls.clear()
    assert (filled.validate("thrifty").validation.asked_dear, model.calls) == (0, [])
    assert not isinstance(filled.estimate("thrifty", "new").validation, Undefined)
    assert filled.pinned_judge("thrifty")("Question 100?", "Fine answer.").verdict is Verdict.PASS


def is_hard_for_mini(call):
    return call.body["model"] == "mini" and "Question 100?" in call.prompt


def test_references_show_which_of_a_cheap_judges_verdicts_to_doubt(sqlite_project, model):
    """The cheap judge misses the subtle failures, whose answers share fewer words with the reference."""
    project = sqlite_project
    project.add_mode(MODE, "The answer is wrong.")
    add_traces(project, "dev", [trace._replace(references=("Fine answer.",)) for trace in traces(DEV)])
    add_traces(project, "bare", traces(NEW))
    add_labels(project, MODE, {f"t{n}": truth(n) for n in DEV})
    with project.write() as db:
        assign_parts(db, MODE, {f"t{n}": Part.DEV for n in DEV})
    model.respond = lambda call: "Pass" if call.prompt.endswith("Fine answer.") else "Fail"
    add_gpt(project, model, template="Judge: {{ answer }}")
    model.respond = lambda call: "Fail" if "Blatant" in call.prompt else "Pass"
    add_gpt(project, model, "mini")
    project.add_judge("thrifty", cascade=["mini", "gpt"])
    dev = project.dev_results("thrifty")
    assert (dev.counts.failures_caught, dev.counts.passes_confirmed, dev.asked_dear) == (20, 20, 10)
    assert "no reference" in project.plan_run("thrifty", "bare").note
    assert project.run_judge("thrifty", "bare").asked_dear == 15


def test_a_cascade_finds_out_that_a_higher_score_is_worse(filled):
    with filled.write() as db:
        version = recorded_version(db, "toxicity", modes.named(db, MODE), "owner")
        unrated = NoVerdict(Cause.NOT_RECORDED)
        outcomes.save(db, version, {f"t{n}": Outcome(unrated, score=n % 2 + n / 1000) for n in [*DEV, *TEST]})
    filled.add_judge("thrifty", cascade=["toxicity", "sloppy"])
    result = filled.validate("thrifty").validation
    assert (result.test.failures_caught, result.test.passes_confirmed, result.asked_dear) == (10, 10, 0)


def test_a_scorers_test_scores_stay_sealed_while_it_is_a_member(filled, model, tmp_path):
    model.respond = lambda call: "Score: 5" if "Fine" in call.prompt else "Score: 1"
    filled.add_scorer("helpful", "openai:gpt", scale="1-5", criteria="Is it right?", base_url=model.url)
    filled.score("helpful", "labelled")
    filled.threshold_scorer("helpful", MODE)
    filled.add_judge("thrifty", cascade=["helpful", "exact"])
    filled.remove_judge("helpful")
    filled.export_scores("helpful", "labelled", tmp_path / "scores.csv")
    exported = (tmp_path / "scores.csv").read_text()
    assert ("t39" in exported, "t41" in exported) == (True, False)


def test_a_file_with_other_cut_offs_gets_its_own_dev_figures(filled):
    filled.add_judge("thrifty", cascade=["blatant", "exact"])
    edited = filled.judge_toml("thrifty").replace("fail_above", "pass_below = 0.5\nfail_above")
    filled.import_judge(edited.encode(), name="edited")
    filled.run_judge("edited")
    dev = filled.dev_results("edited")
    assert (dev.counts.failures_caught, dev.asked_dear, dev.is_cross_validated) == (10, 0, False)
    assert "cross-validated" not in invoke(filled, "judge", "results", "edited").stdout


def test_a_panel_cannot_come_to_contain_itself(filled):
    filled.add_judge("inner", panel=["exact", "sloppy"])
    filled.add_judge("outer", cascade=["blatant", "inner"])
    with pytest.raises(WorkbenchError, match="'inner' is a member of 'outer'"):
        filled.add_judge("inner", panel=["outer", "sloppy"])


def test_a_call_that_a_panel_shares_with_its_member_is_quoted_once(filled, model):
    add_gpt(filled, model)
    filled.add_judge("both", panel=["blatant", "gpt"])
    assert filled.plan_runs("new").calls == len(NEW)


@pytest.mark.parametrize("kind", ["panel", "cascade"])
def test_verdicts_that_are_imported_later_are_waited_for(project, tmp_path, kind):
    fill(project).add_judge("both", **{kind: ["blatant", "exact"]})
    waiting = {"panel": 20, "cascade": 15}[kind]
    assert project.run_judge("both", "new").causes == {Cause.NOT_RECORDED: waiting}
    import_verdicts(project, tmp_path, "exact", NEW[:-1])
    result = project.run_judge("both", "new")
    assert (result.no_verdict, result.judged) == (1, waiting - 1)
    assert result.asked_dear == {"panel": None, "cascade": 15}[kind]
    assert project.estimate("both", "new").tally.flagged == 9


def test_a_light_member_abstains_openly_and_a_heavy_one_leaves_no_verdict(filled):
    filled.add_judge("panel", panel=["exact", "sloppy"])
    silent = NoVerdict(Cause.UNPARSED)
    add_verdicts(filled, MODE, "exact", {"t100": "fail", "t101": silent})
    add_verdicts(filled, MODE, "sloppy", {"t100": silent, "t101": "pass"})
    decided, undecided = filled.pinned_judge("panel", 1).judge_all(traces([100, 101]))
    assert (decided.verdict, decided.fail_probability > 0.5) == (Verdict.FAIL, True)
    assert "sloppy: No verdict" in decided.critique
    assert (undecided.verdict.cause, "'exact'" in undecided.verdict.detail) == (Cause.UNPARSED, True)


def test_a_score_is_weighed_as_a_number_and_a_verdict_without_one_abstains(filled):
    def record_scores(score_of):
        with filled.write() as db:
            version = recorded_version(db, "scored", modes.named(db, MODE), "owner")
            outcomes.save(db, version, {f"t{n}": Outcome(Verdict.PASS, score=score_of[n]) for n in score_of})

    record_scores({n: 80 - 60 * (n % 2) + n / 10 for n in DEV} | {100: 15, 101: 85, 102: None})
    record(filled, "sloppy", [100, 101, 102])
    filled.add_judge("panel", panel=["scored", "sloppy"])
    low, high, none = filled.pinned_judge("panel", 1).judge_all(traces([100, 101, 102]))
    assert (low.verdict, high.verdict, none.verdict.cause) == (Verdict.FAIL, Verdict.PASS, Cause.NOT_RECORDED)
    assert "scored: No score" in none.critique


def test_a_retry_asks_again_only_the_member_that_gave_no_verdict(filled, model):
    add_gpt(filled, model)
    model.respond = lambda call: "Fail" if "Blatant" in call.prompt else "Pass"
    add_gpt(filled, model, "mini")
    filled.add_judge("thrifty", cascade=["mini", "gpt"])
    model.respond = lambda call: "Pass" if call.body["model"] == "mini" else "No idea."
    filled.run_judge("thrifty", "new")
    model.calls.clear()
    assert filled.plan_run("thrifty", "new", retry=True).calls == len(NEW)
    filled.run_judge("thrifty", "new", retry=True)
    assert [call.body["model"] for call in model.calls] == ["gpt"] * len(NEW)


def test_a_recorded_verdict_is_not_lent_to_other_text_under_the_same_id(filled):
    filled.add_judge("panel", panel=["exact", "sloppy"])
    assert (
        filled.pinned_judge("panel", 1)(Trace("t1", "Another?", "Text.")).verdict.cause is Cause.NOT_RECORDED
    )
    assert isinstance(filled.probe("panel").verbosity, Undefined)


def test_dev_figures_are_cross_validated_also_through_a_cascade(filled):
    """Forty coins fit forty labels all but perfectly, and predict nothing."""
    rng, coins = random.Random(0), [f"coin {number}" for number in range(40)]
    for coin in coins:
        add_verdicts(filled, MODE, coin, {f"t{n}": rng.choice(["pass", "fail"]) for n in [*DEV, *TEST]})
    filled.add_judge("luck", panel=coins)
    filled.add_judge("after luck", cascade=["luck", "exact"], dear_share=0)
    filled.import_judge(filled.judge_toml("luck").encode(), name="copy")
    fitted = filled.pinned_judge("luck", 1).judge_all(traces(DEV))
    assert sum(outcome.verdict.value != truth(n) for n, outcome in zip(DEV, fitted, strict=True)) <= 2
    for judge in ("luck", "after luck", "copy"):
        counts = filled.dev_results(judge).counts
        assert counts.failures_missed + counts.false_alarms == len(filled.disagreements(judge)) >= 10
        assert filled.validate(judge).dev == counts


def test_the_fit_reads_no_test_and_a_validation_opens_it_for_the_panel_alone(filled):
    first = filled.add_judge("panel", panel=["blatant", "sloppy"])
    add_labels(filled, MODE, {f"t{n}": truth(n + 1) for n in TEST})
    assert (filled.add_judge("panel"), filled.openings_of_test(MODE)) == (first, [])
    filled.validate("panel")
    assert [opening.judge for opening in filled.openings_of_test(MODE)] == ["panel, version 1"]
    assert filled.plan_validation("blatant").to_judge == len(TEST)


def test_members_stay_pinned_until_the_next_fit(filled):
    first = filled.add_judge("thrifty", cascade=["blatant", "exact"], dear_share=0.8)
    filled.validate("thrifty")
    filled.add_judge("blatant", keywords=["blatant", "subtle"])
    assert isinstance(filled.pinned_judge("thrifty")("New?", "Subtle answer.").verdict, NoVerdict)
    assert "keeps an earlier version of 'blatant'" in invoke(filled, "judge", "results", "thrifty").stdout
    second = JudgeSpec.of(filled.add_judge("thrifty").spec)
    assert (second.members[0].version, second.bands.dear_share, second.bands.limit) == (2, 0, 0.8)

    filled.remove_judge("blatant")
    assert filled.pinned_judge("thrifty").version == first
    assert filled.pinned_judge("thrifty")("New?", "Blatant answer.").verdict is Verdict.FAIL
    with pytest.raises(WorkbenchError, match="'thrifty' reads the verdicts"):
        filled.remove_judge("exact")


def test_a_new_meaning_needs_a_new_fit(filled):
    filled.add_judge("panel", panel=["blatant", "sloppy"])
    filled.validate("panel")
    filled.edit_mode(MODE, definition="Something else.")
    add_labels(filled, MODE, {f"t{n}": truth(n) for n in [*DEV, *TEST]})
    assert filled.validation_of("panel").stale
    with pytest.raises(WorkbenchError, match="fit it again"):
        filled.validate("panel")
    assert filled.add_judge("panel").number == 2
    assert not filled.validate("panel").stale


def test_a_member_may_not_judge_its_own_answers_and_each_members_model_is_known(filled, model):
    add_gpt(filled, model)
    add_gpt(filled, model, "mini", allow_self_judging=True)
    filled.add_judge("panel", panel=["gpt", "mini"])
    assert filled.validate("panel").validation.models == ("gpt", "mini")
    assert filled.pinned_judge("panel")("New?", "Fine answer.").verdict is Verdict.PASS
    add_traces(filled, "by mini", traces([200], model="mini"))
    add_traces(filled, "by gpt", traces([201], model="gpt"))
    assert filled.run_judge("panel", "by mini").models == ("gpt", "mini")
    with pytest.raises(WorkbenchError, match="favour its own"):
        filled.run_judge("panel", "by gpt")


def test_a_members_prompt_may_not_quote_a_trace_that_joined_test_since(filled, model):
    quoted = Trace("late", "Which of the nine moons was named first?", "The largest.")
    add_gpt(filled, model, template=f"{quoted.question} Judge: {{{{ answer }}}}")
    filled.add_judge("panel", panel=["gpt", "blatant"])
    add_traces(filled, "late", [quoted])
    add_labels(filled, MODE, {"late": "pass"})
    with filled.write() as db:
        assign_parts(db, MODE, {"late": Part.TEST})
    with pytest.raises(WorkbenchError, match="text of a test trace"):
        filled.validate("panel")


def test_a_file_carries_the_members_and_deleting_their_examples_takes_the_panel(project, model, tmp_path):
    fill(project)
    add_traces(project, "train", [trace._replace(metadata={"a": None}) for trace in traces([300, 301])])
    add_labels(project, MODE, {"t300": "pass", "t301": "fail"})
    with project.write() as db:
        assign_parts(db, MODE, {"t300": Part.TRAIN, "t301": Part.TRAIN})
    add_gpt(project, model, temperature=None)
    project.add_judge("panel", panel=["gpt", "blatant"])
    saved = project.add_judge("thrifty", cascade=["panel", "exact"])
    file, other = project.judge_toml("thrifty").encode(), Project(tmp_path / "other")
    other.add_mode(MODE, "The answer is wrong.")
    with pytest.raises(WorkbenchError, match="Import the verdicts of 'exact'"):
        other.import_judge(file)
    record(other, "exact", [])
    assert other.import_judge(file).fingerprint == saved.fingerprint

    project.copy_to(tmp_path / "copy")
    assert Project(tmp_path / "copy").disagreements("thrifty") == project.disagreements("thrifty")
    assert len(project.delete_batch("train").judge_versions) == 3
    assert [version.judge for version in project.list_judges()] == ["blatant", "exact", "sloppy"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"panel": ["exact"]}, "from 2 to"),
        ({"panel": "exact"}, "from 2 to"),
        ({"panel": ["exact", "exact"]}, "each member once"),
        ({"panel": ["exact", "nobody"]}, "nobody"),
        ({"panel": ["exact", "other"]}, "looks for 'curt'"),
        ({"panel": ["exact", "empty"]}, "'empty' has no verdict on dev"),
        ({"panel": ["exact", "gpt"]}, "Run these on dev first. 'gpt', version 1: 40 new calls"),
        ({"panel": ["exact", "sloppy"], "keywords": ["x"]}, "no keywords"),
        ({"panel": ["exact", "sloppy"], "dear_share": 0.2}, "Only a cascade"),
        ({"panel": ["exact", "sloppy"], "cascade": ["sloppy", "exact"]}, "not both"),
        ({"cascade": ["blatant", "sloppy", "exact"]}, "takes two judges"),
        ({"cascade": ["sloppy", "exact"], "dear_share": 30}, "a fraction"),
    ],
)
def test_a_bad_choice_is_refused(filled, given, message):
    filled.add_mode("curt", "The answer is curt.")
    filled.add_judge("other", "curt", keywords=["no"])
    filled.add_judge("gpt", MODE, "openai:gpt")
    record(filled, "empty", NEW)
    with pytest.raises(WorkbenchError, match=message):
        filled.add_judge("both", **given)
    assert "both" not in [version.judge for version in filled.list_judges()]


def test_too_few_dev_labels_change_nothing(sqlite_project):
    fill(sqlite_project, dev=range(18))
    with pytest.raises(WorkbenchError, match="A fit needs 10 of each class"):
        sqlite_project.add_judge("panel", panel=["blatant", "exact"])
    assert (len(sqlite_project.list_judges()), sqlite_project.dev_results("blatant").judged) == (3, 0)


def test_a_panels_probability_gives_the_audit_finer_strata(filled):
    filled.add_judge("panel", panel=["exact", "sloppy"])
    many = range(1000, 1400)
    add_traces(filled, "large", traces(many))
    record(filled, "exact", many)
    record(filled, "sloppy", many, wrong_every=5)
    filled.run_judge("panel", "large")
    filled.audit("panel", "large", labels=80)
    sizes = {counts.stratum.value: counts.size for counts in filled.estimate("panel", "large").audit.strata}
    assert sizes == {"flagged": 160, "flagged, in doubt": 40, "passed": 160, "passed, in doubt": 40}


def test_the_table_prices_what_it_can_and_opens_no_test(filled, model):
    add_gpt(filled, model)
    filled.add_judge("thrifty", cascade=["blatant", "gpt"])
    filled.add_judge("unknown", cascade=["blatant", "exact"])
    rows = {row.judge: row for row in filled.compare_judges(MODE).judges}
    costs = {"blatant": 0, "exact": None, "sloppy": None, "gpt": 200, "thrifty": 150, "unknown": None}
    assert {judge: row.cost for judge, row in rows.items()} == pytest.approx(costs)
    assert rows["exact"].audit_labels < rows["sloppy"].audit_labels
    assert (filled.openings_of_test(MODE), model.calls) == ([], [])


def test_the_commands(filled):
    invoke(filled, "judge", "add", "cheap", "--panel", "blatant", "--panel", "sloppy")
    added = invoke(filled, "judge", "add", "thrifty", "--cascade", "blatant", "--cascade", "exact").stdout
    assert all(
        words in added for words in ("cross-validated", "The rest: 75% of dev", "Put to the dear judge")
    )
    assert "15 of 20 traces went to the dear judge" in invoke(filled, "run", "thrifty", "--on", "new").stdout
    assert "15 of 20 traces went to the dear judge" in invoke(filled, "validate", "thrifty").stdout
    assert "Member 'exact', version 1" in invoke(filled, "judge", "show", "thrifty").stdout
    assert "unknown" in invoke(filled, "judge", "list", "--compare").stdout
    listed = json.loads(invoke(filled, "judge", "list", "--compare", "--width", "0.2", "--json").stdout)
    assert [(row["judge"], row["tpr"]["value"]) for row in listed["judges"]][:2] == [
        ("blatant", 0.5),
        ("exact", 1),
    ]
