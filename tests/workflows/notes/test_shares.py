import pytest

from tests.support.notes import note_in_group
from tests.support.projects import add_traces, made_up
from workbench import Undefined
from workbench.calibration.note_shares import Advice
from workbench.core.intervals import wilson
from workbench.core.traces import Trace


def test_only_traces_read_at_random_count_and_each_counts_once(week):
    read = [trace.id for trace in week.next_to_read(count=20)]
    others = [f"t{number}" for number in range(40) if f"t{number}" not in read]
    note_in_group(week, "Refunds", dict.fromkeys(others, "Found by search."), found_by="search")
    assert isinstance(week.note_shares().groups[0].share, Undefined)
    note_in_group(week, "Refunds", dict.fromkeys(read[:5], "A refund."))
    note_in_group(week, "Refunds", dict.fromkeys(read[:5], "Again."), author="ann", found_by="random")
    note_in_group(week, "Tone", {read[0]: "Rude."})
    for id_ in read[5:]:
        week.mark_fine(id_)
    shares = week.note_shares()
    assert [(row.group, row.notes, row.share) for row in shares.groups] == [
        ("Refunds", 30, wilson(5, 20)),
        ("Tone", 1, wilson(1, 20)),
    ]
    assert (shares.fine, shares.discovery.first_seen) == (15, [("Refunds", 1), ("Tone", 1)])


def test_unanswered_traces_and_ungrouped_notes_widen_the_high_end(week):
    read = [trace.id for trace in week.next_to_read(count=40)]
    note_in_group(week, "Refunds", dict.fromkeys(read[:8], "A refund."))
    week.add_note(read[8], "Not grouped.")
    for id_ in read[10:]:
        week.mark_fine(id_)
    shares = week.note_shares()
    share = shares.groups[0].share
    assert (share.value, share.low, share.high) == (0.2, wilson(8, 40).low, wilson(10, 40).high)
    assert (shares.skipped, shares.ungrouped, shares.discovery.advice) == (1, 1, Advice.READ_MORE)
    assert [trace.id for trace in week.next_to_read(count=5)] == [read[9]]
    week.mark_fine(read[9])
    assert week.note_shares().discovery.advice is Advice.ALL_READ


@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
def test_a_batch_has_its_own_shares_and_one_conversation_is_not_many_traces(project):
    add_traces(project, "chats", [Trace(f"c{n}", f"Q{n}?", "A.", group=f"chat {n // 10}") for n in range(40)])
    add_traces(project, "other", made_up(["x"]))
    for trace in project.next_to_read(count=41):
        if trace.group == "chat 0":
            note_in_group(project, "Refunds", {trace.id: "A refund."})
        else:
            project.mark_fine(trace.id)
    share = project.note_shares("chats").groups[0].share
    assert share.value == 0.25
    assert share.width == pytest.approx(wilson(1, 4).width)


def test_the_next_step_leads_from_reading_to_confirming(week):
    def action():
        status = week.status()
        return (status.next or status.modes[0].next).action

    assert action() == "Read traces"
    first, *others = week.next_to_read(count=40)
    week.add_note(first.id, "A refund.")
    assert action() == "Group 1 note"
    week.group_notes("Refunds", [1])
    assert action() == "Read more traces"
    for trace in others:
        week.mark_fine(trace.id)
    assert action() == "Make a failure mode of a group"
    week.promote_group("Refunds")
    assert action() == "Confirm 1 noted trace"
