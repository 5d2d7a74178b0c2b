import pytest

from workbench import Verdict
from workbench.calibration.confusion import Confusion


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        (Confusion(50, 0, 6, 44), Verdict.FAIL),
        (Confusion(0, 5, 195, 0), Verdict.PASS),
        (Confusion(4, 1, 195, 0), None),  # failures are rare, and it finds them
        (Confusion(0, 1, 99, 0), None),
        (Confusion(10, 40, 10, 40), None),  # poor, but in both ways
        (Confusion(0, 0, 0, 0), None),
    ],
)
def test_one_verdict_for_nearly_all_is_named_only_where_the_labels_differ(counts, verdict):
    assert counts.same_verdict is verdict
