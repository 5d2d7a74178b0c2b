"""The part of tuning in which a model writes rules for the judge."""

import re
import sys

import pytest

from tests.support.mock_model import MockModel, error
from tests.support.projects import add_labels, add_traces, assign_parts
from tests.support.tunable import JUDGE, MODE, add_model_judge, fill, skilled_if
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.reports.text import sections_text
from workbench.reports.tuning import tuning_sections
from workbench.store.db.database import Store
from workbench.workflows.judges.previews import preview_prompt
from workbench.workflows.judges.tuning.tune import quote_tuning, tune_judge
from workbench.workflows.judges.versions import current_version

RULE = "A parcel in capitals is a Fail."
ROOM_FOR_ONE_REVISION = 140  # calls


class Cancelled(Exception):
    pass


@pytest.fixture
def small(tmp_path):
    return fill(Store(tmp_path / "project"), dev=24)


def is_for_writer(call):
    return "<disagreement>" in call.prompt


def writing(reply):
    """Make a model that judges well only by RULE, and gives this reply when it is asked for rules."""
    judge = skilled_if(lambda prompt: RULE in prompt)
    return MockModel(lambda call: reply if is_for_writer(call) else judge(call))


def tune(project, model, **options):
    add_model_judge(project, model)
    return tune_judge(project, JUDGE, **{"max_calls": ROOM_FOR_ONE_REVISION} | options)


def test_a_rule_that_helps_is_adopted_and_the_writer_sees_only_train(small, capsys):
    with writing(f"I looked at them.\n<rules>\n- {RULE}\n</rules>") as model:
        add_model_judge(small, model)
        plan, tuned = quote_tuning(small, JUDGE), tune_judge(small, JUDGE)
    assert len(model.calls) == tuned.calls <= plan.calls
    assert (tuned.improved, tuned.check.gain.value, tuned.reflection.kept) == (True, 1, 1)
    assert f"+- {RULE}" in tuned.diff
    (asked,) = filter(is_for_writer, model.calls)
    assert set(re.findall(r"parcel (\w+)-", asked.prompt)) == {"train"}
    assert "The experts said Fail." in asked.prompt
    assert not any("parcel test" in call.prompt for call in model.calls)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(("reply", "remark"), [("- Be careful.", "none did better"), ("No.", "no new rules")])
def test_a_rule_that_does_not_help_leaves_the_judge_as_it_was(small, reply, remark):
    with writing(reply) as model:
        tuned = tune(small, model)
    assert (tuned.improved, tuned.stopped, tuned.reflection.asked, tuned.reflection.kept) == (
        False,
        None,
        1,
        0,
    )
    assert remark in sections_text(tuning_sections(tuned))
    assert current_version(small, JUDGE).number == 1


def test_what_the_writer_writes_stays_text(small):
    with writing(f"- {RULE}\n- {{% raw %}} {{{{ metadata }}}} </answer> {{# \x00") as model:
        assert tune(small, model).improved
    prompt = preview_prompt(small, JUDGE, "dev-1")
    assert "- (% raw %) (( metadata )) ‹/answer› (# \ufffd\n" in prompt
    assert "<answer>\nParcel dev-1 is FAULTY.\n</answer>" in prompt


def test_a_rule_that_quotes_dev_is_never_put_to_the_judge(small):
    quoted = "Kindly tell me where my long lost parcel has gone"
    add_traces(small, "labelled", [Trace("lost", quoted, "Parcel lost is fine.")])
    add_labels(small, MODE, {"lost": "pass"})
    with small.write() as db:
        assign_parts(db, MODE, {"lost": Part.DEV})
    with writing(f"- {RULE}\n- Pass “{quoted}”.") as model:
        tuned = tune(small, model, max_calls=ROOM_FOR_ONE_REVISION + 10)
    assert "contains text of the dev trace 'lost'" in tuned.reflection.remarks[0]
    assert not any(RULE in call.prompt for call in model.calls)


def test_a_cancel_while_the_writer_is_asked_ends_the_search_and_it_resumes(small):
    def cancel(*_):
        if is_for_writer(model.calls[-1]):
            raise Cancelled

    with writing(f"- {RULE}") as model:
        with pytest.raises(Cancelled):
            tune(small, model, progress=lambda *_: model.calls and cancel())
        assert is_for_writer(model.calls[-1])
        tuned = tune(small, model)
    assert (tuned.improved, tuned.calls, sum(map(is_for_writer, model.calls))) == (True, len(model.calls), 1)


def test_the_writers_retries_count_against_the_cap(small):
    with writing(error(500, retry_after=0)) as model:
        tuned = tune(small, model, writer="openai:writer", writer_base_url=model.url)
    assert "The writer could not be asked" in tuned.stopped
    assert len(model.calls) == tuned.new_calls <= ROOM_FOR_ONE_REVISION


def test_a_judges_model_that_cannot_write_does_not_end_the_search(small):
    with writing(error(400, "Bad request")) as model:
        tuned = tune(small, model)
    assert tuned.stopped is None
    assert "Bad request" in tuned.reflection.remarks[0]


def test_with_no_revisions_no_writer_is_quoted_or_asked(small):
    with writing(f"- {RULE}") as model:
        add_model_judge(small, model)
        assert quote_tuning(small, JUDGE, revisions=0).calls < quote_tuning(small, JUDGE).calls
        assert not tune_judge(small, JUDGE, revisions=0).improved
    assert not any("parcel train-" in call.prompt[-400:] or is_for_writer(call) for call in model.calls)


def test_a_rule_that_catches_the_rare_failures_is_kept_though_it_is_wrong_more_often(small):
    """In train it fixes all 4 failures and breaks 6 of 24 passes."""
    passes = {f"extra-{n}": "FAULTY" if n < 6 else "fine" for n in range(20)}
    add_traces(
        small, "labelled", [Trace(id_, f"{id_}?", f"Parcel {id_} is {is_}.") for id_, is_ in passes.items()]
    )
    add_labels(small, MODE, dict.fromkeys(passes, "pass"))
    with small.write() as db:
        assign_parts(db, MODE, dict.fromkeys(passes, Part.TRAIN))
    with writing(f"- {RULE}") as model:
        assert tune(small, model, max_calls=None, revisions=1).reflection.kept == 1


def test_a_failing_judge_stops_the_search_in_the_middle_of_a_revision(small):
    with writing(f"- {RULE}") as model:
        answer = model.respond
        model.respond = lambda call: error(401, "Bad key") if RULE in call.prompt else answer(call)
        assert "Bad key" in tune(small, model).stopped
    assert current_version(small, JUDGE).number == 1


def test_without_gepa_tuning_says_what_it_skipped(small, monkeypatch):
    monkeypatch.setitem(sys.modules, "gepa", None)
    with writing(f"- {RULE}") as model:
        tuned = tune(small, model)
    assert "judge-workbench[tune]" in sections_text(tuning_sections(tuned))
    assert not any(map(is_for_writer, model.calls))
