import pytest

from tests.support.labelling import label_log
from tests.support.notes import REFUNDS, note_in_group, seal
from workbench import WorkbenchError
from workbench.core.labels import Draft, Queue, Scope

SPECIFIC = "It told the customer that the blue kettle would be refunded by Tuesday at the latest."


@pytest.fixture
def noted(week):
    note_in_group(week, "Refunds", {"t7": REFUNDS[0], "t3": REFUNDS[1]})
    note_in_group(week, "Refunds", {"t3": "Here it went wrong."}, step=2)
    week.add_note("t9", "In no group.")
    return week


def head(project, count, mode="Refunds"):
    return [(offer.trace.id, offer.queue, offer.draft) for offer in project.next_to_label(mode, count=count)]


def test_the_groups_traces_come_first_with_drafts_and_no_note_becomes_a_label(noted):
    promotion = noted.promote_group("refunds", "It promises a refund.", scope="conversation")
    assert (promotion.mode.name, promotion.mode.scope, promotion.to_confirm) == (
        "Refunds",
        Scope.CONVERSATION,
        2,
    )
    first, second, third = head(noted, 3)
    assert first == ("t7", Queue.NOTED, Draft(REFUNDS[0], None))
    assert second == ("t3", Queue.NOTED, Draft("Here it went wrong.", 2))
    assert third[1:] == (Queue.RANDOM, None)
    assert label_log(noted, "Refunds") == []


@pytest.mark.parametrize(
    ("step", "scope"), [(None, Scope.ANSWER), (2, Scope.ANSWER), (1, Scope.CONVERSATION)]
)
def test_the_scope_defaults_to_what_the_notes_are_about(week, step, scope):
    note_in_group(week, "Refunds", {"t1": REFUNDS[0]}, step=step)
    assert week.promote_group("Refunds").mode.scope is scope


def test_the_queue_follows_the_group(noted):
    noted.promote_group("Refunds")
    noted.add_label("Refunds", "t3", "pass")
    noted.ungroup_notes([1])
    note_in_group(noted, "Money", {"t20": "Money back."})
    assert noted.merge_groups("Refunds", "Money").mode == "Refunds"
    assert [id_ for id_, queue, _ in head(noted, 5) if queue is Queue.NOTED] == ["t20"]


def test_a_noted_trace_is_hunted_however_its_label_comes(noted, tmp_path):
    noted.promote_group("Refunds")
    note_in_group(noted, "Refunds", {"t20": "Money back."})
    noted.add_label("Refunds", "t7", "fail", "A refund.")
    (tmp_path / "labels.csv").write_text("id,label\nt3,fail\nt20,fail\nt9,fail\n")
    noted.import_file(tmp_path / "labels.csv", mode="Refunds", label="label")
    queues = {label.trace_id: label.queue for label in label_log(noted, "Refunds")}
    assert queues == {"t7": Queue.NOTED, "t3": Queue.NOTED, "t20": Queue.NOTED, "t9": Queue.IMPORT}


def test_a_group_joins_a_failure_mode_that_exists_but_never_redefines_it(noted):
    noted.add_mode("promises", "It promises too much.")
    with pytest.raises(WorkbenchError, match="already a failure mode"):
        noted.promote_group("Refunds", "Another definition.", name="promises")
    assert noted.promote_group("Refunds", name="promises").mode.criteria.definition == "It promises too much."
    with pytest.raises(WorkbenchError, match="already the failure mode 'promises'"):
        noted.promote_group("Refunds")


def test_no_definition_or_template_may_quote_a_note_on_a_sealed_trace(noted):
    note_in_group(noted, "Refunds", {"t30": SPECIFIC})
    seal(noted, "t30")
    for quoting in (
        lambda: noted.promote_group("Refunds", f"Such as: {SPECIFIC.upper()}"),
        lambda: noted.edit_mode("earlier", exclusions=SPECIFIC),
        lambda: noted.add_judge("j", "earlier", "openai:m", template=SPECIFIC + " {{ answer }}"),
    ):
        with pytest.raises(WorkbenchError, match="quotes a test trace or a note on one"):
            quoting()
    noted.add_note("t31", SPECIFIC)  # so the words are no one trace's
    assert noted.promote_group("Refunds", SPECIFIC).mode.criteria.definition == SPECIFIC
