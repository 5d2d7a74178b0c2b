"""How common each group of notes is, and whether to read on."""

from collections import Counter

from workbench.calibration.note_shares import GroupShare, GroupShares, discovery, group_shares
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.labelling import queues
from workbench.store.notes import listing, readings, sample


def note_shares(store: Store, batch: str | None = None) -> GroupShares:
    """Give each group's share of the traces read at random, and say whether new groups still appear.

    Traces marked as fine count. Traces that were searched for, flagged or named do not.
    """
    with store.read() as db:
        within = batches.named(db, batch) if batch else None
        drawn, groups = sample.drawn(db, within), listing.all_groups(db)
        is_all_read = not any(
            queues.first(db, queue, 1) for queue in readings.unread(store.user.name, within)
        )
    shares = group_shares(drawn, [group.name for group in groups])
    traces_in = Counter(group for trace in drawn for group in trace.groups)
    rows = [
        GroupShare(
            group.name,
            group.notes,
            traces_in[group.name],
            shares[group.name],
            group.mode,
        )
        for group in groups
    ]
    return GroupShares(
        sorted(rows, key=lambda row: -row.traces),
        fine=sum(not (trace.groups or trace.is_open) for trace in drawn),
        skipped=sum(not trace.was_read for trace in drawn),
        ungrouped=sum(trace.has_ungrouped for trace in drawn),
        discovery=discovery(drawn, is_all_read=is_all_read and bool(drawn)),
    )
