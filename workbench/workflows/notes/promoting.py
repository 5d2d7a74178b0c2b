"""Making a failure mode of a group of notes."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.names import checked_name
from workbench.store.db.database import Store
from workbench.store.labelling import modes, queues
from workbench.store.notes import confirming, groups
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.notes.grouping import group_named, require_organiser


@dataclass(frozen=True, slots=True)
class Promotion:
    group: str
    mode: Mode
    to_confirm: int  # traces at the head of the labelling queue


def promote_group(
    store: Store,
    group: str,
    definition: str | None = None,
    *,
    name: str | None = None,
    exclusions: str = "",
    scope: str | None = None,
) -> Promotion:
    """Make a failure mode of a group, and send its traces to the head of the labelling queue.

    No note becomes a label: each is a draft reason for an expert to confirm. The mode's `name` and
    `definition` default to the group's name. With only the name of a mode that exists, the group joins it.
    """
    require_organiser(store.user, "promote a group")
    with store.read() as db:
        promoted = group_named(db, group)
        if promoted.mode:
            raise WorkbenchError(
                f"The group {promoted.name!r} is already the failure mode {promoted.mode!r}."
            )
        name = checked_name(promoted.name if name is None else name, "failure mode")
        joins = name in modes.names(db) and not (definition or exclusions or scope)
    if not joins:
        definition = promoted.name if definition is None else definition
        add_mode(store, name, definition, exclusions=exclusions, scope=scope or "answer")
    with store.write() as db:
        mode = modes.named(db, name)
        groups.link(db, promoted.id, mode.id)
        confirming.record_picks(db, mode)
        return Promotion(promoted.name, mode, queues.length(db, confirming.to_confirm(mode, store.user.name)))
