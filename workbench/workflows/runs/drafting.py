"""Asking a chat model for one draft, which a person then accepts or rejects."""

from dataclasses import replace
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.plain import CAUSES
from workbench.core.users import User
from workbench.core.verdicts import Cause
from workbench.judges import settings
from workbench.judges.model_access import check_model
from workbench.judges.parsing.reasoning import without_reasoning
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunOptions
from workbench.store.db.database import Store
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.plain_requests import ask

_ROOM_FOR_THE_DRAFT = 8192  # tokens


class DraftReply(NamedTuple):
    text: str
    cost: float | None


def drafter(
    user: User, spec: JudgeSpec, model: str | None, base_url: str | None, key_env: str | None
) -> Endpoint:
    """Reach the model that is named, or else the one in a judge's `spec`. A small local one cannot draft."""
    access = {"base_url": base_url, "key_env": key_env}
    given = {name: value for name, value in access.items() if value is not None}
    chosen = settings.revised(spec, settings.model_id(model) if model else spec.model, given)
    settings.check_rights(user, spec, chosen)
    if chosen.endpoint is None or (chosen.provider == "hf" and not model):
        raise WorkbenchError("Name a chat model to write the draft, such as openai:ID or anthropic:ID.")
    check_model(chosen.endpoint)
    return replace(chosen.endpoint, temperature=None, max_tokens=max(spec.max_tokens, _ROOM_FOR_THE_DRAFT))


def ask_for_draft(
    store: Store,
    endpoint: Endpoint,
    request: Request,
    what: str,
    options: RunOptions,
    progress: Progress | None,
) -> DraftReply:
    """`what` names the draft, as in "template"."""
    answers = ask(store, endpoint, [request], options=options, progress=progress, is_in_project=True)
    reply = answers.replies[0]
    if reply.cause is Cause.ERROR:
        raise WorkbenchError(f"The model could not be asked. {answers.stopped or reply.text}")
    if reply.cause:
        raise no_draft(f"{what} ({CAUSES[reply.cause]})")
    return DraftReply(without_reasoning(reply.text) or "", answers.cost)


def no_draft(what: str) -> WorkbenchError:
    return WorkbenchError(f"The model's reply holds no {what}. Ask again, or ask a stronger model.")
