from hypothesis import given
from hypothesis import strategies as st

from tests.support.projects import made_up
from workbench import Verdict
from workbench.calibration.groups import outline
from workbench.calibration.placement import Pick, SharedSplit, SplitSettings, in_reserve, new_places
from workbench.calibration.split import Shares
from workbench.core.labels import Part, Queue, Sampling

RESERVE = 0.425


def picks(*found):
    """Takes a batch in its random order: (queue, when it was picked), or None for a trace not picked."""
    ids = [f"t{at}" for at in range(len(found))]
    following = [id_ if pick else None for id_, pick in zip(ids[1:], found[1:], strict=True)] + [None]
    return [
        Pick(outline(trace), *pick, True, None, Verdict.FAIL, True, {1: after})
        for trace, pick, after in zip(made_up(ids), found, following, strict=True)
        if pick
    ]


def placed(listed):
    return new_places(listed, {}, SplitSettings(Shares(), 0, RESERVE), SharedSplit())


def test_a_hunted_trace_is_fair_only_once_the_random_order_has_passed_it():
    passed_by, beyond, hunted_later = (Queue.SEARCH, 1), (Queue.SEARCH, 2), (Queue.SEARCH, 9)
    places = placed(picks(passed_by, (Queue.RANDOM, 3), beyond, None, hunted_later, (Queue.RANDOM, 4)))
    fair = {id_ for id_, place in places.items() if place.sampling is Sampling.FAIR}
    assert fair == {"t0", "t1", "t5"}


@given(st.lists(st.sampled_from([Queue.SEARCH, Queue.SIMILAR, Queue.FLAGGED, Queue.RANDOM]), min_size=1))
def test_a_hunted_trace_is_in_test_by_a_coin_that_ignores_how_it_was_found(queues):
    listed = picks(*((queue, at) for at, queue in enumerate(queues)))
    places = placed(listed)
    for pick in listed:
        place = places.get(pick.trace.id)
        if place is None:
            assert pick.found_by is Queue.FLAGGED
            assert in_reserve(pick.trace, RESERVE)
        elif pick.found_by.is_hunt and place.sampling is Sampling.HUNTED:
            assert (place.part is Part.TEST) == in_reserve(pick.trace, RESERVE)
