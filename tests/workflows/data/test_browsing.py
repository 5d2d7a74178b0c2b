"""Filtering and paging through traces, and what that may show."""

from datetime import date

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up
from workbench import WorkbenchError
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.core.verdicts import Cause, NoVerdict

TRACES = [
    Trace("a", "Refund?", "Yes", model="v1", time="2026-12-01T23:59:59Z", metadata={"a.b": "x", "n": 3}),
    Trace("b", "Refund?", "No", model="v2", time="2026-12-02T00:00:00Z", metadata={'"q"': "é", "ok": True}),
    Trace("c", "Parcel?", "Soon", model="v2", metadata={"a": {"b": "x"}, "n": 0.5}),
    Trace("d", "Parcel?", "Lost"),
]


@pytest.fixture
def filled(project):
    add_traces(project, "all", TRACES)
    add_traces(project, "some", TRACES[1:3])
    project.add_mode("rude", "It is rude.")
    add_labels(project, "rude", {"a": "pass", "b": "fail"})
    add_verdicts(project, "rude", "judge", {"a": "fail", "b": "pass", "c": NoVerdict(Cause.REFUSED)})
    return project


def listed(project, batch="all", **options):
    page = project.list_traces(batch, **options)
    assert page.total == len(page)
    return "".join(sorted(trace.id for trace in page))


def test_each_filter_narrows_the_list_and_its_count(filled):
    filled.add_note("d", "It can’t find the parcel")
    cases = [
        ("abcd", {"batch": None}),
        ("bc", {"batch": "some"}),
        ("b", {"batch": "some", "search": "refund"}),
        ("bc", {"system": "v2"}),
        ("b", {"since": "2026-12-02"}),
        ("a", {"until": date(2026, 12, 1)}),
        ("a", {"metadata": {"a.b": "x", "n": "3"}}),
        ("b", {"metadata": {'"q"': "é", "ok": True}}),
        ("c", {"metadata": {"n": 0.5}, "batch": None}),
        ("b", {"label": "fail"}),
        ("cd", {"label": "none"}),
        ("a", {"flagged_by": "judge"}),
        ("cd", {"judge": "judge", "verdict": "none"}),
        ("a", {"judge": "judge", "verdict": "FAIL", "label": "pass", "batch": None}),
        ("d", {"noted": True}),
        ("abc", {"noted": False}),
        ("d", {"note": "can't"}),
        ("", {"note": "refund"}),
        ("c", {"trace_id": "c"}),
    ]
    assert [(listed(filled, **options), options) for _, options in cases] == cases


def test_an_earlier_version_of_a_judge_shows_its_own_verdicts(filled):
    for text in ("Soon", "Lost"):
        filled.add_judge("rule", "rude", patterns=[text])
        filled.run_judge("rule", "all")
    assert [listed(filled, flagged_by="rule", version=number) for number in (1, 2, None)] == ["c", "d", "d"]


def test_pages_by_key_and_by_position_walk_the_same_list(project):
    add_traces(project, "all", made_up(map(str, range(11))))
    for filters in ({}, {"search": "answer"}):
        whole = project.list_traces("all", **filters)
        pages = [project.list_traces("all", size=4, **filters)]
        while pages[-1].next:
            pages.append(project.list_traces("all", size=4, after=pages[-1].next, **filters))
        assert pages == [whole[:4], whole[4:8], whole[8:]]
        for start in range(13):
            assert project.list_traces("all", start=start, size=4, **filters) == whole[start : start + 4]
        back = [project.list_traces("all", size=4, before=page.previous, **filters) for page in pages[1:]]
        assert (back, back[0].previous) == (pages[:2], None)


def test_the_command_gives_the_total_the_hit_and_the_verdict(filled, cli):
    found = cli("traces", "--batch", "all", "--search", "REFUND", "--flagged-by", "judge")
    (trace,) = found["traces"]
    assert (found["total"], trace["id"], trace["verdict"], trace["label"]) == (1, "a", "fail", "pass")
    assert trace["hit"] == {"before": "", "found": "Refund", "after": "?"}
    assert cli("traces", "--where", "n=3", "--size", 0)["total"] == 1


@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "x" * 201}, "at most 200"),
        ({"search": "a\0"}, "not text"),
        ({"since": "01/02/2026"}, "not a day"),
        ({"since": "2026-12-02", "until": "2026-12-01"}, "comes after"),
        ({"verdict": "fail"}, "Name the judge"),
        ({"label": "bad"}, "pass, fail, none"),
        ({"flagged_by": "nobody"}, "no judge named"),
        ({"start": 2, "after": "a"}, "in one way"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(filled, options, message):
    with pytest.raises(WorkbenchError, match=message):
        filled.list_traces("all", **options)


def everything_shown(project):
    """Every page that the filters by label and verdict can give."""
    wanted = (None, "pass", "fail", "none")
    pages = [
        project.list_traces(batch, judge="judge", verdict=verdict, label=label)
        for batch in (None, "copy")
        for verdict in wanted
        for label in wanted
    ]
    return [(page.total, page.sealed, page.awaiting_audit, page.traces) for page in pages]


def test_nothing_shown_depends_on_the_label_or_verdict_of_a_test_trace_or_its_copy(filled):
    add_traces(filled, "copy", [TRACES[0], TRACES[0]._replace(id="copy of a")])
    with filled.write() as db:
        assign_parts(db, "rude", {"a": Part.TEST, "b": Part.DEV})
    shown = []
    for choice in ("pass", "fail"):
        add_labels(filled, "rude", dict.fromkeys(["a", "copy of a"], choice))
        add_verdicts(filled, "rude", "judge", dict.fromkeys(["a", "copy of a"], choice))
        shown.append(everything_shown(filled))
    assert shown[0] == shown[1]
    assert (listed(filled), listed(filled, search="yes"), filled.list_traces("all").sealed) == ("bcd", "", 1)
    assert listed(filled, None, trace_id="a") == ""


def test_a_labeller_can_search_but_sees_nobodys_view_of_a_trace(filled):
    filled.add_note("a", "Too curt")
    expert = filled.as_user(User("Ann", Role.LABELLER))
    (trace,) = expert.list_traces("all", search="yes").traces
    assert (trace.outcome, trace.votes, trace.notes) == (None, [], [])
    for options in ({"flagged_by": "judge"}, {"mode": "rude"}, {"label": "fail"}, {"noted": False}):
        with pytest.raises(WorkbenchError, match="for the owner and engineers"):
            expert.list_traces("all", **options)
