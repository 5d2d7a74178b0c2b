"""The audits of several batches, or of parts of them, as one stratified sample."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from workbench.calibration.audit_state import Audit, StratumCounts
from workbench.calibration.strata import Stratum

_COUNTS = ("size", "drawn", "labelled", "failures", "skipped")


def narrowed(audit: Audit, cells: Iterable[StratumCounts]) -> Audit:
    """Keep to a part of the batch, given as counts to add up. Draws that fall in it are a sample of it.

    Traces that joined after the draw had no chance of being drawn, and all of them could be in this part.
    """
    by_stratum = defaultdict(list)
    for cell in cells:
        by_stratum[cell.stratum].append(cell)
    strata = [
        StratumCounts(stratum, *(sum(getattr(cell, name) for cell in in_stratum) for name in _COUNTS))
        for stratum, in_stratum in by_stratum.items()
    ]
    size = sum(counts.size for counts in strata)
    if audit.late and size:
        sampled = max(1 - audit.late / size, 0)
        strata = [replace(counts, size=max(int(sampled * counts.size), counts.drawn)) for counts in strata]
        strata.append(StratumCounts(Stratum.LATE, size - sum(counts.size for counts in strata)))
    return replace(audit, strata=tuple(counts for counts in strata if counts.size), before_top_up=None)


def joined(audits: Sequence[Audit]) -> Audit | None:
    """Join audits that share no trace. The whole pays for its looks as the strictest of them does."""
    strata = tuple(counts for audit in audits for counts in audit.strata)
    if not strata:
        return None
    return replace(
        max(audits, key=lambda audit: audit.confidence),
        strata=strata,
        tied=0,
        look=max(audit.look if audit.limit is None else 1 for audit in audits),
        limit=None,
        before_top_up=None,
    )
