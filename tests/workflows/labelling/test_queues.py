import pytest

from tests.support.labelling import label_log
from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up, parts_of
from workbench.calibration.panel import Conflicts
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part, Queue
from workbench.core.traces import Message, Trace
from workbench.core.users import Role, User
from workbench.store.labelling import label_requests, modes, splits
from workbench.workflows.labelling import leases, shortlists
from workbench.workflows.labelling.agreement import agreement
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode
from workbench.workflows.labelling.label_session import LabelSession, Source
from workbench.workflows.labelling.labelling import add_label, request_second_look
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.labelling.queues import labelling_progress, next_to_label, request_flagged

IDS = [f"t{n}" for n in range(30)]


@pytest.fixture(autouse=True)
def rude(project):
    add_traces(project, "first", made_up(IDS))
    add_mode(project, "rude", "The answer is rude.")


def offered(project, queue="next", count=500, **options):
    return [offer.trace.id for offer in next_to_label(project, "rude", queue, count=count, **options)]


def label_all(project, ids, choice="pass", **options):
    for id_ in ids:
        add_label(project, "rude", id_, choice, "Because.", **options)


def place(project, part, ids):
    with project.write() as db:
        assign_parts(db, "rude", dict.fromkeys(ids, part))


def draw_audit(project, ids):
    with project.write() as db:
        label_requests.add(db, modes.named(db, "rude"), ids, Queue.AUDIT)


def found_by(project):
    with project.read() as db:
        return {each.trace.id: each.found_by for each in splits.labelled(db, modes.named(db, "rude"), None)}


def test_a_lone_labeller_gets_each_trace_once_and_none_that_was_imported_with_a_label(project):
    edit_mode(project, "rude", overlap=1)
    add_labels(project, "rude", {"t0": "pass"})
    served = []
    while ids := offered(project, count=7):
        label_all(project, ids)
        served += ids
    assert sorted(served) == sorted(IDS[1:])
    assert {entry.queue for entry in label_log(project, "rude")[1:]} == {Queue.RANDOM}


def test_leases_keep_labellers_apart_until_they_expire(project, monkeypatch):
    anns, bobs = offered(project, count=20, labeller="Ann"), offered(project, labeller="Bob")
    assert sorted(anns + bobs) == sorted(IDS)
    assert offered(project, labeller="Cy") == []
    later = leases.time.monotonic() + leases.LEASE_SECONDS + 1
    monkeypatch.setattr(leases.time, "monotonic", lambda: later)
    assert sorted(offered(project, labeller="Cy")) == sorted(IDS)


@pytest.mark.parametrize(("overlap", "least", "most"), [(0, 0, 0), (0.25, 75, 125), (1, 400, 400)])
def test_the_overlap_comes_first_and_goes_to_as_many_as_the_mode_says(project, overlap, least, most):
    done = [f"done{n}" for n in range(400)]
    add_traces(project, "first", made_up(done))
    edit_mode(project, "rude", overlap=overlap, labellers_per_overlap=3)
    add_labels(project, "rude", dict.fromkeys(done, "pass"), "Ann", Queue.RANDOM)
    shares = []
    for name in ("Bob", "Cy", "Di"):
        ids = offered(project, labeller=name)
        shares.append([id_ for id_ in ids if id_ in done])
        assert ids[: len(shares[-1])] == shares[-1]
        add_labels(project, "rude", dict.fromkeys(shares[-1], "pass"), name, Queue.RANDOM)
        offered(project, "audit", labeller=name)  # lets go of the rest
    assert least <= len(shares[0]) <= most
    assert shares[1:] == [shares[0], []]


def test_audit_draws_come_first_in_order_with_their_own_progress(project):
    add_labels(project, "rude", {"t1": "pass"})
    draw_audit(project, ["t7", "t1", "t3", "t5"])
    assert offered(project, count=3) == offered(project, "audit") == ["t7", "t3", "t5"]
    label_all(project, ["t7"])
    progress = labelling_progress(project, "rude")
    assert (progress.audit_labelled, progress.audit_drawn, progress.labelled, progress.traces) == (
        2,
        4,
        2,
        30,
    )
    assert label_log(project, "rude")[-1].queue is Queue.AUDIT
    label_all(project, ["t3", "t5"])
    assert labelling_progress(project, "rude").audit_drawn == 0


def test_a_skipped_trace_goes_to_others_and_keeps_its_queue_when_revisited(project):
    draw_audit(project, ["t1", "t2"])
    label_all(project, ["t1", "t2"], "skip")
    assert not {"t1", "t2"} & set(offered(project))
    assert offered(project, "audit", 1, labeller="Bob") == ["t1"]
    label_all(project, ["t1"], labeller="Bob")
    assert [(o.trace.id, o.queue) for o in next_to_label(project, "rude", "skipped", count=5)] == [
        ("t2", Queue.AUDIT)
    ]


def test_an_undone_label_returns_to_the_queue(project):
    label_all(project, ["t1"])
    assert "t1" not in offered(project)
    label_all(project, ["t1"], "undo")
    assert "t1" in offered(project)


def test_a_new_meaning_fills_the_relabel_queue_and_new_wording_does_not(project):
    label_all(project, ["t1", "t2"])
    edit_mode(project, "rude", definition="It is rude.", wording_only=True)
    assert offered(project, "relabel") == []
    edit_mode(project, "rude", definition="It is curt.")
    assert sorted(offered(project, count=2)) == ["t1", "t2"]
    label_all(project, ["t1"])
    assert labelling_progress(project, "rude").to_relabel == 1
    edit_mode(project, "rude", definition="It is cold.")
    assert sorted(offered(project, "relabel")) == ["t1", "t2"]
    assert len(offered(project, "random")) == 28


def test_a_second_look_is_served_once_even_to_the_first_labeller(project):
    label_all(project, ["t1", "t2"])
    place(project, Part.DEV, ["t1"])
    place(project, Part.TEST, ["t2"])
    for sealed in ("t2", "t3", "unknown"):
        with pytest.raises(WorkbenchError, match="not in train or dev"):
            request_second_look(project, "rude", sealed)
    request_second_look(project, "rude", "t1")
    assert offered(project, count=1) == ["t1"]
    label_all(project, ["t1"], "fail")
    assert label_log(project, "rude")[-1].queue is Queue.SECOND_LOOK
    assert "t1" not in offered(project)


def test_conflicts_come_ties_first_and_give_no_test_label_away(project):
    ids = ["t1", "t2", "t3", "t4"]
    add_labels(project, "rude", dict.fromkeys([*ids, "t5"], "pass"), "Ann")
    add_labels(project, "rude", dict.fromkeys(ids, "fail") | {"t5": "pass"}, "Bob")
    add_labels(project, "rude", {"t1": "fail", "t2": "fail"}, "Cy")
    place(project, Part.TEST, ["t2", "t3"])
    *ties, last = next_to_label(project, "rude", "adjudication", count=9)
    assert {offer.trace.id for offer in ties} == {"t3", "t4"}
    assert [(vote.trace_id, vote.labeller) for vote in last.votes] == [
        ("t1", n) for n in ("Ann", "Bob", "Cy")
    ]
    assert agreement(project, "rude").conflicts == Conflicts(0, tied=2, majority=2, sealed=1, waiting=3)
    label_all(project, ["t1", "t3", "t4"])
    assert labelling_progress(project, "rude").conflicts == 0


def test_a_second_look_that_contradicts_a_ruling_reopens_it(project):
    label_all(project, ["t1"], queue="adjudication")
    place(project, Part.DEV, ["t1"])
    request_second_look(project, "rude", "t1")
    label_all(project, ["t1"], "fail", labeller="Ann")
    assert offered(project, "adjudication") == ["t1"]
    assert agreement(project, "rude").conflicts.waiting == 1
    label_all(project, ["t1"])
    assert offered(project, "adjudication") == []


def test_labellers_stay_blind(project):
    add_verdicts(project, "rude", "judge", {"t1": "fail"})
    edit_mode(project, "rude", overlap=1)
    add_labels(project, "rude", {"t2": "fail"}, "Bob", Queue.RANDOM)
    ann = project.as_user(User("Ann", Role.LABELLER))
    for attempt in (
        lambda: offered(ann, "flagged", judge="judge"),
        lambda: offered(ann, "adjudication"),
        lambda: request_flagged(ann, "judge"),
        lambda: label_all(ann, ["t1"], queue="adjudication"),
        lambda: label_all(ann, ["t1"], labeller="Bob"),
    ):
        with pytest.raises(WorkbenchError, match="owner"):
            attempt()
    assert [(offer.trace.id, offer.votes) for offer in next_to_label(ann, "rude")] == [("t2", ())]
    assert labelling_progress(ann, "rude").conflicts is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("100%", ["percent"]),
        ("%", ["percent"]),
        ("a_b", ["under"]),
        ("żółw", ["polish"]),
        ('"hi" c:\\', ["earlier"]),
        ("' OR 1=1 --", []),
        (".*", []),
        ("secret", []),
    ],
)
def test_search_takes_its_input_as_text_and_reads_only_the_conversation(project, text, found):
    new = [
        Trace("percent", "Sure?", "100% sure"),
        Trace("under", "A_B?", "1000 times"),
        Trace("near", "axb?", None, metadata={"verdict": "secret"}),
        Trace("polish", "Co to?", "ŻÓŁW"),
        Trace("earlier", "And?", "No.", history=(Message("user", 'Say "hi" C:\\dir'),)),
    ]
    add_traces(project, "second", new)
    assert offered(project, "search", text=text) == found


def test_queues_keep_to_a_batch(project):
    add_traces(project, "second", made_up(["t1", "new"]))
    add_verdicts(project, "rude", "judge", dict.fromkeys([*IDS, "new"], "fail"))
    for queue in ("random", "search", "similar", "flagged"):
        assert sorted(offered(project, queue, batch="second", text="answer", judge="judge")) == ["new", "t1"]


def test_a_spent_shortlist_is_made_again(project, monkeypatch):
    monkeypatch.setattr(shortlists, "SHORTLIST", 4)
    session = LabelSession(project, "rude", Source.SEARCH, None, "answer", None)
    while offers := session.next_items(ClientState("tab", 3)):
        label_all(project, [offer.trace.id for offer in offers])
    assert labelling_progress(project, "rude").labelled == len(IDS)


def test_flags_leave_out_test_traces_and_their_twins(project):
    add_traces(project, "first", [Trace("twin", "What about t1?", "The answer to t1.")])
    add_verdicts(project, "rude", "judge", dict.fromkeys(["t1", "twin", "t2"], "fail") | {"t4": "pass"})
    place(project, Part.TEST, ["t1"])
    label_all(project, ["t2"], queue="random")
    label_all(project, ["t2"], "undo")
    assert offered(project, "flagged", judge="judge") == ["t2"]
    label_all(project, ["t2"], "fail")
    assert found_by(project) == {"t2": Queue.FLAGGED}


def test_a_trace_that_a_verdict_asked_for_stays_out_of_test_however_its_label_comes(project, tmp_path):
    add_labels(project, "rude", {"t0": "pass"})
    label_all(project, ["t1"], queue="random")
    label_all(project, ["t1"], "undo")
    draw_audit(project, IDS[:20])
    add_verdicts(project, "rude", "judge", dict.fromkeys(IDS[20:], "fail"))
    request_flagged(project, "judge")
    label_all(project, ["t1", "t2"], queue="search")
    label_all(project, ["t3"], queue="adjudication")
    (tmp_path / "labels.csv").write_text("id,label\n" + "".join(f"{id_},fail\n" for id_ in IDS[4:]))
    project.import_file(tmp_path / "labels.csv", mode="rude", label="label")
    assert {entry.queue for entry in label_log(project, "rude")[-26:]} == {Queue.AUDIT, Queue.FLAGGED}

    draw_audit(project, IDS[:20])  # as another batch's audit may
    edit_mode(project, "rude", definition="It is curt.")
    add_labels(project, "rude", dict.fromkeys(IDS, "fail"))
    picked = dict.fromkeys(IDS[1:20], Queue.AUDIT) | dict.fromkeys(IDS[20:], Queue.FLAGGED)
    assert found_by(project) == picked | {"t0": Queue.IMPORT}
    project.split("rude")
    assert Part.TEST not in {part for id_, part in parts_of(project, "rude").items() if id_ in picked}


def test_flags_can_be_sent_to_the_experts(project):
    add_verdicts(project, "rude", "judge", {"t1": "fail", "t2": "pass"})
    assert request_flagged(project, "judge") == 1
    (offer,) = next_to_label(project.as_user(User("Ann", Role.LABELLER)), "rude")
    assert (offer.trace.id, offer.queue) == ("t1", Queue.FLAGGED)


def test_similar_learns_from_failures_outside_test_only(project):
    answers = {"known": "Go away, you fool", "sealed": "Purple zebras dance"}
    answers |= {"like known": "Go away now, fool", "like sealed": "Purple zebras dance well"}
    add_traces(project, "first", [Trace(id_, "Hello?", answer) for id_, answer in answers.items()])
    add_labels(project, "rude", {"sealed": "fail"})
    place(project, Part.TEST, ["sealed"])
    assert offered(project, "similar") == offered(project, "random")
    add_labels(project, "rude", {"known": "fail", "t1": "pass"})
    assert offered(project, "similar", 1) == ["like known"]


@pytest.mark.parametrize(
    ("queue", "options", "message"),
    [
        ("best", {}, "no queue named"),
        ("search", {"text": " "}, "Give the text"),
        ("flagged", {}, "Name the judge"),
        ("random", {"count": 0}, "Ask for 1 to"),
        ("random", {"batch": "none"}, "no batch named"),
    ],
)
def test_bad_requests_are_refused(project, queue, options, message):
    with pytest.raises(WorkbenchError, match=message):
        offered(project, queue, **options)


def read_together(project, source, text="", count=500, holder="screen"):
    """The queue that each offer would record, by mode and then by trace id."""
    session = LabelSession(project, "rude", source, None, text, None, also=["wrong"])
    by_mode = {"rude": {}, "wrong": {}}
    for offer in session.next_items(ClientState(holder, count)):
        by_mode[offer.mode][offer.trace.id] = offer.queue
    return by_mode


def test_a_shared_reading_passes_over_no_trace_that_one_of_its_modes_lacks(project):
    add_mode(project, "wrong", "The answer is wrong.")
    add_labels(project, "rude", dict.fromkeys(IDS[:10], "fail"), "owner", Queue.SEARCH)
    add_labels(project, "wrong", dict.fromkeys(IDS[5:15], "pass"), "owner")
    assert read_together(project, Source.RANDOM) == {
        "rude": dict.fromkeys(IDS[10:], "random"),
        "wrong": dict.fromkeys(IDS[:5] + IDS[15:], "random"),
    }


def test_a_trace_that_was_picked_for_one_mode_is_hunted_for_the_others(project):
    add_mode(project, "wrong", "The answer is wrong.")
    found = read_together(project, Source.SEARCH, "t17")
    assert found == {"rude": {"t17": "search"}, "wrong": {"t17": "other_mode"}}
    assert Queue.OTHER_MODE.is_hunt
    draw_audit(project, ["t1", "t2"])
    with project.write() as db:
        label_requests.add(db, modes.named(db, "wrong"), ["t2", "t3"], Queue.AUDIT)
    assert read_together(project, Source.NEXT, count=3) == {
        "rude": {"t1": "audit", "t2": "audit", "t3": "other_mode"},
        "wrong": {"t1": "other_mode", "t2": "audit", "t3": "audit"},
    }


def test_a_shared_reading_keeps_its_traces_from_the_labellers_of_each_mode(project):
    add_mode(project, "wrong", "The answer is wrong.")
    held = read_together(project, Source.RANDOM, count=5)["wrong"]
    rest = {offer.trace.id for offer in next_to_label(project, "wrong", count=500, labeller="Ann")}
    assert (len(held), rest) == (5, set(IDS) - set(held))
    assert read_together(project, Source.RANDOM, holder="another") == {"rude": {}, "wrong": {}}


def test_a_skipped_overlap_goes_to_another_labeller_at_once(project):
    edit_mode(project, "rude", overlap=1)
    [first] = offered(project, count=1, labeller="Ann")
    label_all(project, [first], labeller="Ann")
    assert offered(project, count=1, labeller="Bob") == [first]
    label_all(project, [first], "skip", labeller="Bob")
    assert offered(project, count=1, labeller="Cy") == [first]


@pytest.mark.parametrize("skips_first", [True, False])
def test_a_skipped_overlap_stays_in_skipped_until_it_has_its_votes(project, skips_first):
    edit_mode(project, "rude", overlap=1)
    steps = [("pass", "Ann"), ("skip", "Bob")]
    for choice, name in reversed(steps) if skips_first else steps:
        label_all(project, ["t1"], choice, labeller=name, queue="random")
    assert offered(project, "skipped", labeller="Bob") == ["t1"]
    label_all(project, ["t1"], labeller="Cy", queue="random")
    assert offered(project, "skipped", labeller="Bob") == []


def test_a_queue_that_runs_out_counts_what_is_out_of_reach(project):
    edit_mode(project, "rude", overlap=1)
    label_all(project, IDS[:25], queue="random")
    held = offered(project, "search", text="answer", count=3, labeller="Ann")
    session = LabelSession(project, "rude", Source.NEXT, None, "", None)
    assert len(session.next_items(ClientState("tab", 8))) == 5 - len(held) == 2
    assert session.out_of_reach == leases.OutOfReach(open_elsewhere=3, for_others=25)
