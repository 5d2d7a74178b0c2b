"""Has a model propose groups for notes, or draft a group's definition. A person accepts either, or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.keywords import only
from workbench.core.names import MAX_NAME_LENGTH
from workbench.core.notes import Note, NoteGroup
from workbench.core.text import storable
from workbench.judges.parsing.objects import json_objects
from workbench.judges.spec import RULE_MODEL, JudgeSpec
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunKeywords, RunOptions
from workbench.prompts.notes import definition_prompt, grouping_prompt
from workbench.store.db.database import Store
from workbench.store.notes import listing
from workbench.store.notes.listing import NoteFilter
from workbench.workflows.data.listing import list_judges
from workbench.workflows.notes.grouping import group_named, put_in_group, require_organiser
from workbench.workflows.notes.leaks import copied_words
from workbench.workflows.runs.drafting import ask_for_draft, drafter, no_draft
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.plain_requests import quote
from workbench.workflows.runs.run import RunPlan

NOTES_TO_GROUP = 100  # in one proposal, which a person has to read
NOTES_TO_DEFINE = 40
_REPLY_BYTES = 2000


class DraftKeywords(RunKeywords, total=False):
    model: str | None  # by default, that of the newest judge which asks a chat model
    base_url: str | None
    key_env: str | None
    attempt: int  # the same number gives the same draft, free


@dataclass(frozen=True, slots=True)
class ProposedGroup:
    name: str
    note_ids: list[int]


@dataclass(frozen=True, slots=True)
class Proposal:
    groups: list[ProposedGroup]
    shown: int  # notes
    cost: float | None


@dataclass(frozen=True, slots=True)
class DraftDefinition:
    definition: str
    exclusions: str
    problem: str  # why it needs editing; empty if it does not
    cost: float | None


def propose_groups(
    store: Store, *, progress: Progress | None = None, **options: Unpack[DraftKeywords]
) -> Proposal:
    """Ask a model to group up to 100 ungrouped notes. It sees none on a test trace, and nothing is saved.

    Take the groups that you agree with by `accept_groups`.
    """
    notes, prompt = _grouping_question(store)
    fields, cost = _ask(store, notes, prompt, "groups", options, progress)
    groups = _proposed_groups(fields["groups"], notes)
    if not groups:
        raise no_draft("groups")
    return Proposal(groups, len(notes), cost)


def quote_groups(store: Store, **options: Unpack[DraftKeywords]) -> RunPlan:
    """Say what `propose_groups` would pay for."""
    return _quote(store, *_grouping_question(store), options)


def accept_groups(store: Store, groups: Sequence[ProposedGroup]) -> list[NoteGroup]:
    """Make proposed groups. A note that somebody has grouped meanwhile stays where it is."""
    accepted = []
    with store.write() as db:
        for group in groups:
            waiting = [
                note.id for note in listing.visible(db, store.user, group.note_ids).values() if not note.group
            ]
            if waiting:
                accepted.append(put_in_group(db, group.name, waiting))
    return accepted


def draft_definition(
    store: Store, group: str, *, progress: Progress | None = None, **options: Unpack[DraftKeywords]
) -> DraftDefinition:
    """Ask a model for a group's definition. It sees no note on a test trace, and nothing is saved."""
    notes, prompt = _definition_question(store, group)
    fields, cost = _ask(store, notes, prompt, "definition", options, progress)
    definition, exclusions = _text(fields["definition"]), _text(fields.get("exclusions"))
    if not definition:
        raise no_draft("definition")
    with store.read() as db:
        copied = copied_words(db, f"{definition}\n{exclusions}", notes)
    problem = ""
    if copied:
        problem = f"It copies a note (“{copied}”), whose trace may yet be used to test a judge. Reword that."
    return DraftDefinition(definition, exclusions, problem, cost)


def quote_definition(store: Store, group: str, **options: Unpack[DraftKeywords]) -> RunPlan:
    """Say what `draft_definition` would pay for."""
    return _quote(store, *_definition_question(store, group), options)


def usual_model(store: Store) -> JudgeSpec | None:
    """Return the settings of the newest judge that asks a chat model."""
    specs = (JudgeSpec.of(version.spec) for version in reversed(list_judges(store)))
    return next((spec for spec in specs if spec.endpoint and spec.provider != "hf"), None)


def drafting_endpoint(store: Store, options: DraftKeywords) -> Endpoint:
    require_organiser(store.user, "ask a model about notes")
    spec = usual_model(store) or JudgeSpec(model=RULE_MODEL)
    return drafter(store.user, spec, options.get("model"), options.get("base_url"), options.get("key_env"))


def _grouping_question(store: Store) -> tuple[list[Note], str]:
    with store.read() as db:
        notes = listing.unsealed(db, NoteFilter(ungrouped=True), NOTES_TO_GROUP)
        names = [group.name for group in listing.all_groups(db)]
    if not notes:
        raise WorkbenchError("There is no ungrouped note that a model may be shown.")
    return notes, grouping_prompt(notes, names)


def _definition_question(store: Store, name: str) -> tuple[list[Note], str]:
    with store.read() as db:
        group = group_named(db, name)
        notes = listing.unsealed(db, NoteFilter(group.id), NOTES_TO_DEFINE)
    if not notes:
        raise WorkbenchError(f"Every note in {group.name!r} is on a test trace, so a model may see none.")
    return notes, definition_prompt(notes, group.name)


def _request(notes: Sequence[Note], prompt: str, options: DraftKeywords) -> Request:
    about = tuple(dict.fromkeys(note.trace_id for note in notes))
    return Request("", prompt, repeat=options.get("attempt", 1) - 1, about=about)


def _quote(store: Store, notes: Sequence[Note], prompt: str, options: DraftKeywords) -> RunPlan:
    endpoint, limits = drafting_endpoint(store, options), RunOptions(**only(RunKeywords, options))
    return quote(store, endpoint, [_request(notes, prompt, options)], limits, reply_bytes=_REPLY_BYTES)


def _ask(
    store: Store,
    notes: Sequence[Note],
    prompt: str,
    key: str,
    options: DraftKeywords,
    progress: Progress | None,
) -> tuple[dict[str, Any], float | None]:
    """Return the reply's last JSON object that has this key, and the cost."""
    endpoint, limits = drafting_endpoint(store, options), RunOptions(**only(RunKeywords, options))
    reply = ask_for_draft(store, endpoint, _request(notes, prompt, options), key, limits, progress)
    objects = [fields for _, _, fields in json_objects(reply.text) if key in fields]
    if not objects:
        raise no_draft(key)
    return objects[-1], reply.cost


def _proposed_groups(listed: object, shown: Sequence[Note]) -> list[ProposedGroup]:
    """A model may invent an id, quote it, or use it twice. Only the first use of a real one counts."""
    unused = {str(note.id): note.id for note in shown}
    by_name: dict[str, list[int]] = {}
    for group in listed if isinstance(listed, list) else []:
        match group:
            case {"name": str(name), "notes": list(ids)}:
                name = " ".join(_text(name).split())[:MAX_NAME_LENGTH]
                if name and name.isprintable():
                    by_name.setdefault(name, []).extend(
                        unused.pop(str(id_)) for id_ in ids if str(id_) in unused
                    )
    return [ProposedGroup(name, ids) for name, ids in by_name.items() if ids]


def _text(value: object) -> str:
    return storable(value).strip() if isinstance(value, str) else ""
