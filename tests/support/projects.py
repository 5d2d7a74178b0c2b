"""Fills projects with made-up traces, labels and verdicts."""

from workbench.calibration.placement import Place
from workbench.core.labels import Choice, Label, Part, Queue, Sampling
from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict, Outcome, Verdict
from workbench.store.data import batches, traces
from workbench.store.db.sql import chunks
from workbench.store.judges import outcomes
from workbench.store.labelling import labels, modes, splits
from workbench.workflows.judges.versions import recorded_version


def made_up(ids):
    return [Trace(id_, f"What about {id_}?", f"The answer to {id_}.") for id_ in ids]


def add_traces(project, batch, new):
    project.create()
    with project.write() as db:
        for chunk in chunks(new):
            added = traces.add(db, chunk)
            batches.join(
                db, batches.ensure(db, batch), [t.id for t in added.new], [t.id for t in added.known]
            )


def add_labels(project, mode, by_id, labeller="expert", queue=Queue.IMPORT):
    """Takes "pass" or "fail" for each trace id."""
    with project.write() as db:
        found = modes.named(db, mode)
        entries = (
            Label(id_, labeller, Choice(choice), found.criteria.version, queue, f"Reason for {id_}.")
            for id_, choice in by_id.items()
        )
        labels.append(db, found, entries)


def add_verdicts(project, mode, judge, by_id):
    """Takes "pass", "fail" or a NoVerdict for each trace id."""
    with project.write() as db:
        version = recorded_version(db, judge, modes.named(db, mode), "owner")
        verdicts = {id_: v if isinstance(v, NoVerdict) else Verdict(v) for id_, v in by_id.items()}
        outcomes.save(db, version, {id_: Outcome(verdict) for id_, verdict in verdicts.items()})


def assign_parts(db, mode, part_of):
    places = {id_: Place(part, id_, Sampling.FAIR) for id_, part in part_of.items()}
    splits.assign(db, modes.named(db, mode), places)


def parts_of(project, mode):
    with project.read() as db:
        return {trace.id: part for part, trace in splits.traces_in(db, modes.named(db, mode), *Part)}
