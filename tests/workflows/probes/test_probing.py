import json
import re
from collections import Counter

import pytest

from tests.support.mock_model import MockModel, default_reply, error
from tests.support.pairs import fair_reply, label_as, outputs
from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts
from tests.support.tuning import MODE, fill
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.reports.probes import probe_sections
from workbench.reports.text import as_text
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.pairs.comparisons import set_up_comparison
from workbench.workflows.pairs.pair_labelling import dev_pairs, split_pairs
from workbench.workflows.probes.probing import probe, probes_of
from workbench.workflows.runs.running import run_judge


def words(probes):
    return as_text(block for section in probe_sections(probes) for block in section.blocks)


def answers_in(call):
    return re.findall(r"<answer_[ab]>\n(.*?)\n</answer_", call.prompt, re.DOTALL)[-2:]


def winner(choice):
    return json.dumps({"critique": "So it seems.", "winner": choice})


def likes_length(call):
    first, second = map(len, answers_in(call))
    return winner("A" if first >= second else "B")


def model_judge(project, model):
    return add_judge(project, "j", MODE, "openai:mock", base_url=model.url, examples=0)


def comparison(project, model, names=("old", "new")):
    systems = {name: outputs(name, quality, 30) for quality, name in enumerate(names, 1)}
    return set_up_comparison(project, systems, "openai:gpt-4o", base_url=model.url)


def test_padding_that_wins_a_pass_shows_beside_a_rerun_that_is_really_made(project):
    def excuses_lists(call):
        return (
            '{"critique": "Thorough.", "verdict": "Pass"}'
            if "\n- The" in call.prompt
            else default_reply(call)
        )

    with MockModel(excuses_lists) as model:
        model_judge(fill(project), model)
        run_judge(project, "j")
        found = probe(project, "j")
        assert probe(project, "j") == found == probes_of(project, "j")
    assert Counter(Counter(call.prompt for call in model.calls).values()) == {2: 32, 1: 32}
    assert all("parcel dev" in call.prompt for call in model.calls)
    assert (found.verbosity.fail_to_pass, found.verbosity.pass_to_fail) == (14, 0)
    assert (found.verbosity.flipped.value, found.verbosity.flipped_on_rerun.value) == (14 / 32, 0)
    assert "Padding flips more verdicts" in words(found)
    assert [example.id[:3] for example in found.examples] == ["dev"] * 3
    assert "No labelled dev answer" in found.self_preference.reason
    add_judge(project, "j", temperature=1)
    assert isinstance(probes_of(project, "j"), Undefined)


def test_a_judge_that_wavers_anyway_is_not_blamed_on_padding(sqlite_project):
    with MockModel(default_reply) as model:
        model_judge(fill(sqlite_project), model)
        run_judge(sqlite_project, "j")
        model.respond = lambda call: "Verdict: Fail"
        found = probe(sqlite_project, "j")
    assert found.verbosity.flipped.value == found.verbosity.flipped_on_rerun.value == 18 / 32
    assert "Caution" not in words(found)


def test_a_run_that_stops_stores_nothing(sqlite_project):
    with MockModel(lambda call: error(401, "Bad key.")) as model:
        model_judge(fill(sqlite_project), model)
        assert "stopped early" in probe(sqlite_project, "j").problem
    assert isinstance(probes_of(sqlite_project, "j"), Undefined)


def test_failed_calls_store_nothing_and_probing_again_goes_on(sqlite_project):
    down = [True]

    def judge(first, second):
        if down and "item 3?" in first.question:
            raise ConnectionError("500")
        return "tie"

    sqlite_project.compare({"old": outputs("old", 4), "new": outputs("new", 5)}, judge)
    assert "Probe again" in probe(sqlite_project, "comparison").problem
    assert isinstance(probes_of(sqlite_project, "comparison"), Undefined)
    down.clear()
    assert probe(sqlite_project, "comparison").position.counts.consistent == 12


def test_a_recorded_judge_is_not_rerun_and_its_self_preference_is_against_the_experts(project):
    add_mode(project, MODE, "Wrong.")
    written = [
        Trace(f"{by}{n}", f"{by} {n}?", "So.", model=by) for by in ("gpt-3.5", "claude") for n in range(20)
    ]
    labels = {trace.id: "fail" if at % 2 else "pass" for at, trace in enumerate(written)}
    add_traces(project, "b", written)
    add_labels(project, MODE, labels)
    add_verdicts(project, MODE, "gpt4", labels | {trace.id: "pass" for trace in written[:20]})
    with pytest.raises(WorkbenchError, match="no dev traces"):
        probe(project, "gpt4")
    with project.write() as db:
        assign_parts(db, MODE, {trace.id: Part.DEV for trace in written})
    found = probe(project, "gpt4")
    own = found.self_preference
    assert "cannot be rerun" in found.verbosity.reason
    assert (own.n, own.judge_rate.value, own.gap.value, own.gap_for_others.value) == (20, 1, 0.5, 0)
    assert "kinder to its own family" in words(found)
    assert probe(project, "gpt4", family="Claude").self_preference.gap.value == 0


def test_a_fair_pair_judge_passes_and_its_control_is_really_judged(project):
    with MockModel(fair_reply) as model:
        comparison(project, model)
        found = probe(project, "comparison")
    assert sum(first == second for first, second in map(answers_in, model.calls)) == 30
    assert (found.position.consistent.value, found.position.counts.pairs) == (1, 30)
    assert (found.verbosity.padded_wins.value, found.verbosity.control_not_tied.value) == (0, 0)
    assert "Caution" not in words(found)


def test_a_pair_judge_that_likes_length_and_the_first_place_is_found_out(sqlite_project):
    with MockModel(likes_length) as model:
        comparison(sqlite_project, model)
        found = probe(sqlite_project, "comparison")
    assert (found.position.favours_first.value, found.position.counts.always_first) == (1, 30)
    assert (found.verbosity.padded_wins.value, found.verbosity.control_not_tied.value) == (1, 1)
    assert "favours the answer shown first" in words(found)
    assert "rewards repetition" in words(found)
    assert Counter(example.probe for example in found.examples) == {"Position": 3, "Verbosity": 3}


def test_an_unreadable_reply_is_a_failed_pair_and_not_a_tie(sqlite_project):
    with MockModel(lambda call: "Hmm." if "item 3?" in call.prompt else fair_reply(call)) as model:
        comparison(sqlite_project, model)
        found = probe(sqlite_project, "comparison")
    assert (found.position.counts.failed, found.position.counts.consistency.value) == (1, 1)
    assert (found.verbosity.n, found.verbosity.no_verdict, found.verbosity.control_no_verdict) == (29, 1, 1)


@pytest.mark.parametrize("names", [("gpt-3.5", "claude"), ("claude", "gpt-3.5")])
def test_once_pairs_are_split_only_dev_is_probed_or_shown(project, names):
    with MockModel(lambda call: winner("A" if "gpt" in answers_in(call)[0] else "B")) as model:
        comparison(project, model, names)
        assert "experts' choices" in probe(project, "comparison").self_preference.reason
        label_as(project, "ana", 30)
        split_pairs(project)
        dev = dev_pairs(project)
        found = probes_of(project, "comparison")
        assert probe(project, "comparison") == found
    assert 0 < found.n == len(dev) < 30
    assert {example.id for example in found.examples} <= {pair.question_id for pair, _ in dev}
    experts = [votes[0].score_a if pair.model_a == "gpt-3.5" else 1 - votes[0].score_a for pair, votes in dev]
    assert found.self_preference.judge_rate.value == 1
    assert found.self_preference.gap.value == pytest.approx(1 - sum(experts) / len(dev))
