"""Projects with notes."""

from tests.support.projects import assign_parts
from workbench.core.labels import Part

REFUNDS = ["Promised a refund that we do not give.", "Offers a full refund against the policy."]
RUDENESS = ["The tone is rude and curt.", "Rude to the customer."]


def note_in_group(project, group, text_by_trace, **options):
    added = [project.add_note(id_, text, **options) for id_, text in text_by_trace.items()]
    project.group_notes(group, [note.id for note in added])
    return added


def seal(project, *trace_ids):
    project.add_mode("earlier", "An earlier failure mode.")
    with project.write() as db:
        assign_parts(db, "earlier", dict.fromkeys(trace_ids, Part.TEST))
