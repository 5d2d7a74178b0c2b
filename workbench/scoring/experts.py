"""Experts' ratings, brought onto a scorer's scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import NoVerdict
from workbench.scoring.scale import Scale


@dataclass
class RatingReader:
    """A rating off the scale may mean "no answer" or another scale, so it is refused until `theirs` says."""

    ours: Scale
    theirs: Scale | None = None
    off_scale: int = 0

    def mean(self, trace_id: str, ratings: Iterable[str]) -> float | None:
        """The mean of one trace's ratings, mapped linearly from the experts' scale to the scorer's."""
        theirs, values = self.theirs or self.ours, []
        for rating in ratings:
            value = theirs.value_of(rating)
            if not isinstance(value, NoVerdict):
                values.append(value)
            elif self.theirs:
                self.off_scale += 1
            else:
                raise WorkbenchError(
                    f"The rating {rating[:40]!r} of {trace_id!r} is not on the scale {self.ours}. "
                    "Give the experts' scale (--rating-scale), such as 1-5 or fail=0,pass=1: "
                    "ratings off it are then left out."
                )
        if not values:
            return None
        stretch = (self.ours.high - self.ours.low) / (theirs.high - theirs.low)
        return self.ours.low + (fmean(values) - theirs.low) * stretch
