from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.calibration.split import Group, Shares, place_groups
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part


def counts(groups, parts):
    return Counter(
        (part, label) for group, part in zip(groups, parts, strict=True) for label in group.classes.elements()
    )


@given(
    st.integers(0, 200),
    st.integers(0, 200),
    st.integers(0, 99),
    st.sampled_from([(0.15, 0.425, 0.425), (0, 0.3, 0.7)]),
)
def test_single_traces_land_within_one_of_each_share(passes, fails, seed, shares):
    groups = [Group(Counter(label)) for label in "p" * passes + "f" * fails]
    found = counts(groups, place_groups(groups, {}, Shares(*shares), seed))
    for part, share in zip(Part, shares, strict=True):
        assert abs(found[part, "p"] - share * passes) < 1
        assert abs(found[part, "f"] - share * fails) < 1


def test_mixed_groups_keep_both_classes_near_their_shares():
    groups = [Group(Counter(p=n % 7, f=1 + n % 3)) for n in range(200)]
    found = counts(groups, place_groups(groups, {}, Shares(), seed=1))
    for label in "pf":
        total = sum(group.classes[label] for group in groups)
        for part in Part:
            assert found[part, label] / total == pytest.approx(Shares().of(part), abs=0.01)


def test_the_seed_decides_and_every_trace_has_the_same_chance_of_test():
    groups = [Group(Counter("f")) for _ in range(40)]
    runs = [place_groups(groups, {}, Shares(), seed) for seed in range(400)]
    assert runs[0] == place_groups(groups, {}, Shares(), 0) != runs[1]
    for parts in zip(*runs, strict=True):
        assert parts.count(Part.TEST) / 400 == pytest.approx(0.425, abs=0.09)


def test_new_groups_fill_the_part_that_is_short_unless_barred_from_it():
    placed = {(Part.TRAIN, "f"): 15, (Part.DEV, "f"): 85}
    groups = [Group(Counter("f")), Group(Counter("f"), (Part.TRAIN, Part.DEV))]
    assert place_groups(groups, placed, Shares(), 0) == [Part.TEST, Part.TRAIN]


@pytest.mark.parametrize("shares", [(0.5, 0.5, 0.5), (-0.1, 0.6, 0.5), (float("nan"), 0.5, 0.5)])
def test_shares_must_add_up(shares):
    with pytest.raises(WorkbenchError, match="add up"):
        Shares(*shares)
