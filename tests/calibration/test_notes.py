from statistics import mean

import pytest

from benchmarks.note_groups import LEAST_GAIN, coverage, first_suggestions
from workbench.calibration.note_shares import Advice, DrawnTrace, discovery, group_shares
from workbench.calibration.note_suggestions import ranked_groups
from workbench.core.estimate import Bound


def drawn(*groups, ungrouped=False, read=True):
    return DrawnTrace(0, frozenset(groups), has_ungrouped=ungrouped, was_read=read)


def apart(traces):
    return [DrawnTrace(at, t.groups, t.has_ungrouped, t.was_read) for at, t in enumerate(traces)]


def test_on_peoples_notes_the_first_suggestion_beats_the_commonest_group(shared):
    results = [first_suggestions(shared / "data/agentrx/notes.jsonl", seed) for seed in range(2)]
    assert mean(right - commonest for right, commonest in results) >= LEAST_GAIN


@pytest.mark.parametrize(
    ("text", "group"), [("承诺了退款", "退款"), ("Réponse IMPOLIE", "ton"), ("too long", "Too long")]
)
def test_suggestions_read_any_script_and_the_groups_names(text, group):
    examples = {"other": ["?"], "退款": ["不该退款"], "ton": ["reponse impolie"], "Too long": ["Rambles."]}
    assert ranked_groups([text], examples)[0][0] == group


def test_notes_without_words_leave_the_groups_in_their_order():
    assert ranked_groups(["!"], {"?": ["…"], "!": []}) == [["?", "!"]]


@pytest.mark.parametrize(("share", "n"), [(0.3, 100), (0.03, 400)])
@pytest.mark.parametrize(("cluster_size", "hidden"), [(1, 0), (5, 0), (1, 0.5), (5, 0.5)])
def test_a_share_holds_its_truth_with_clusters_skips_and_ungrouped_notes(share, n, cluster_size, hidden):
    assert coverage(share, n, cluster_size, hidden, runs=400) >= 0.92


def test_a_share_is_only_a_range_while_most_notes_are_ungrouped():
    traces = apart([drawn("a")] * 5 + [drawn(ungrouped=True)] * 40 + [drawn()] * 55)
    share = group_shares(traces, ["a"])["a"]
    assert isinstance(share, Bound)
    assert (share.low, share.high) == pytest.approx(
        (0.0215, 0.5476), abs=1e-4
    )  # Wilson's, for 5 and 45 of 100


@pytest.mark.parametrize(
    ("traces", "advice"),
    [
        ([drawn("a")] * 99 + [drawn(read=False)], Advice.READ_MORE),
        ([drawn("a")] * 70 + [drawn("b")] * 30, Advice.STILL_NEW),
        ([drawn("a")] * 69 + [drawn("b")] * 31, Advice.ENOUGH),
        ([drawn("a")] * 99 + [drawn(ungrouped=True)], Advice.GROUP_FIRST),
    ],
)
def test_reading_may_stop_after_a_hundred_traces_of_which_the_last_thirty_brought_nothing_new(traces, advice):
    assert discovery(traces).advice is advice
