"""The server's side of the screen: it answers each request with receipts, more items and the instructions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic import ValidationError

from workbench.app.label_screen.records import Answer, Entry, Instructions, Item, Request
from workbench.app.widgets.chat import CHAT_CSS
from workbench.app.widgets.text import user_errors
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.store.db.database import Store
from workbench.workflows.labelling import item_tokens
from workbench.workflows.labelling.leases import LEASE_SECONDS, ClientState

Save = Callable[[list[Answer]], Mapping[str, str]]
Receipts = dict[str, str]  # by uid: why the entry was refused, or "" once it is saved

_FOLDER = Path(__file__).parent
_HTML = (_FOLDER / "screen.html").read_text(encoding="utf-8")
_CSS = CHAT_CSS + (_FOLDER / "screen.css").read_text(encoding="utf-8")
_SCRIPT = "".join(file.read_text(encoding="utf-8") for file in sorted(_FOLDER.glob("*.js")))
# More room for the conversation, and no fading while the server works.
_PAGE_STYLE = """<style>
[data-testid="stMain"] [data-testid="stMainBlockContainer"] { padding-bottom: 1rem }
[data-stale="true"]:has(.stBidiComponent) { opacity: 1 }
</style>"""
# Writes wait for the database here, so the screen goes on serving while an import holds it.
_WRITER = ThreadPoolExecutor(1, "labels")
_PATIENCE_SECONDS = 0.5
_FULL_REPLY = 4_000_000  # characters; items with many images come a few at a time


def labelling_screen(
    store: Store,
    *,
    kind: str,
    selection: Sequence[object],
    instructions: Callable[[], Instructions],
    next_items: Callable[[ClientState], Iterable[Item]],
    save: Save,
) -> None:
    """Draw the screen. Only it reruns while someone labels.

    `kind` names the outbox: `save` gets that kind's answers from any selection, in order and in another
    thread, and returns the uids that it refuses, each with why. A new `selection` drops the buffered items.
    """
    scope = digest([store.name, store.user.name, kind])
    mount = st.components.v2.component("labelling_screen", html=_HTML, css=_CSS, js=_SCRIPT)

    def reply_to(request: Request) -> dict[str, Any]:
        reply = _receipts(store, scope, kind, request.outbox, save)
        items, size = [], 0
        for item in next_items(ClientState(request.holder, request.want, request.held, request.seen)):
            items.append(_with_tokens(store, kind, item))
            size += len(item.html)
            if size >= _FULL_REPLY:
                break
        exhausted = len(items) < request.want and size < _FULL_REPLY
        return reply | {"number": request.number, "items": items, "exhausted": exhausted}

    @st.fragment
    def exchange() -> None:
        with user_errors():
            request, selection_id = _request(scope), digest([scope, *selection])
            reply = None
            if request and request.selection == selection_id:
                reply = reply_to(request)
            data = {"scope": scope, "selection": selection_id, "leaseSeconds": LEASE_SECONDS, "reply": reply}
            mount(
                key=scope,
                data=data | {"instructions": asdict(instructions())},
                on_request_change=lambda: None,
            )

    st.html(_PAGE_STYLE)
    exchange()


def _with_tokens(store: Store, kind: str, item: Item) -> dict[str, Any]:
    sent = asdict(item)
    for task in sent["tasks"]:
        task["token"] = item_tokens.issue(store, [kind, item.id, *task["facts"]])
    return sent


def _request(scope: str) -> Request | None:
    try:
        return Request.model_validate(st.session_state.get(scope, {}).get("request"))
    except ValidationError:
        return None


def _receipts(
    store: Store, scope: str, kind: str, outbox: list[dict[str, object]], save: Save
) -> dict[str, Any]:
    """Start a write, or collect the one under way. The browser sends an entry until it has a receipt."""
    slot = f"writing {scope}"
    if slot not in st.session_state:
        st.session_state[slot] = None
        wait([_WRITER.submit(item_tokens.keep_key, store)], _PATIENCE_SECONDS)
    writing: Future[Receipts] | None = st.session_state[slot]
    if writing is None and outbox:
        writing = st.session_state[slot] = _WRITER.submit(_write, store, kind, outbox, save)
        wait([writing], _PATIENCE_SECONDS)
    if writing is None:
        return {"receipts": {}}
    if not writing.done():
        return {"receipts": {}, "delay": "The project is busy, perhaps with an import."}
    st.session_state[slot] = None
    try:
        return {"receipts": writing.result()}
    except WorkbenchError as error:
        return {"receipts": {}, "delay": str(error)}


def _write(store: Store, kind: str, outbox: list[dict[str, object]], save: Save) -> Receipts:
    entries = []
    for waiting in outbox:
        with suppress(ValidationError):
            entries.append(Entry.model_validate(waiting))
    genuine = item_tokens.redeem(store, (entry.token for entry in entries))
    answers = []
    for entry in entries:
        match genuine.get(entry.token):
            case [token_kind, item_id, *facts] if token_kind == kind:
                answers.append(Answer(id=item_id, facts=facts, **entry.model_dump(exclude={"token"})))
    unknown = {str(sent.get("uid")): "It is not for anything that you were shown here." for sent in outbox}
    return unknown | {answer.uid: "" for answer in answers} | dict(save(answers))
