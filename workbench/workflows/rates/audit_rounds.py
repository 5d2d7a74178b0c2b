"""Storing an audit's draws, and drawing the next round once the experts have labelled the last."""

from collections.abc import Mapping

from workbench.calibration.strata import Stratum, allocate
from workbench.core.hashing import digest
from workbench.core.labels import Mode, Queue
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import seal
from workbench.store.labelling import label_requests, modes
from workbench.store.rates import audit_design, audits
from workbench.store.rates.audit_design import Design


def store_draws(
    db: Db,
    mode: Mode,
    batch: Batch,
    design: Design,
    sizes: Mapping[Stratum, int],
    drawn: list[tuple[int, str]],
    actor: str,
) -> None:
    """Save a look, and put its new draws in the experts' queue, in mixed order."""
    before, so_far = audits.drawn_ids(db, mode, batch), audits.current(db, mode, batch)
    in_test = sizes.get(Stratum.TEST, 0)
    if so_far is None or so_far.size_of(Stratum.TEST) != in_test:
        seal.open_for_audit(db, mode, in_test, actor)
    audits.save(db, mode, batch, design, sizes, drawn)
    new = audits.drawn_ids(db, mode, batch).keys() - before
    label_requests.add(db, mode, sorted(new, key=digest), Queue.AUDIT)


def draw_rounds(store: Store, mode: Mode, batch: Batch) -> None:
    """Draw the round that is due, if one is, and further ones if its traces have labels already."""
    while True:
        with store.read() as db:
            so_far, design = audits.current(db, mode, batch), audits.design_of(db, mode, batch)
            if so_far is None or design is None or so_far.next_round is None:
                return
            sizes = audit_design.stratum_sizes(db, mode, batch, design)
            drawn = audit_design.draw(
                db, mode, batch, design, allocate(sizes, design.mistakes, so_far.next_round)
            )
        with store.write() as db:
            if audits.current(db, mode, batch) == so_far:  # else someone has drawn or labelled meanwhile
                store_draws(db, mode, batch, design, sizes, drawn, store.user.name)


def continue_audits(store: Store, log_end: int) -> None:
    """Draw the next round of each audit that was waiting for the labels given after `log_end`."""
    with store.read() as db:
        labelled = [
            (modes.named(db, mode), batch) for mode, batch in audits.in_rounds_labelled_after(db, log_end)
        ]
    for mode, batch in labelled:
        draw_rounds(store, mode, batch)
