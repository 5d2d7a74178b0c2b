"""What nobody knows, such as traces with no verdict, is bounded and never dropped.

It counts against a rate at the low end of the interval, and for the rate at the high end.
"""

SMALL_SHARE = 0.1


def dominates(unknown_share: float, width: float) -> bool:
    """Whether the unknown is more than a small share, and makes up most of the bounded interval's width.

    A figure from the known part would then be a guess, so a reason is given in its place.
    """
    return unknown_share > max(SMALL_SHARE, width / 2)
