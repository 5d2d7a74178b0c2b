"""Long writes, such as an import, that go on when the visitor clicks elsewhere, reloads or leaves.

Streamlit stops a page's script at any of those, so the write gets a thread of its own. It is no background
job: those report through the database, whose write lock it holds until it ends.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import streamlit as st

from workbench.app.widgets.notices import is_news
from workbench.app.widgets.text import literal, worded
from workbench.core.errors import WorkbenchError
from workbench.store.db.database import Store

_LOOK_EVERY_SECONDS = 0.3


@dataclass(frozen=True, slots=True)
class _Write:
    title: str
    outcome: Future[str]
    share_done: Callable[[], float] | None
    id: UUID = field(default_factory=uuid4)


_threads = ThreadPoolExecutor(thread_name_prefix="write")
_untold: dict[tuple[str, str], dict[str, _Write]] = {}  # by project and user, then by title


def write_to_the_end(
    store: Store, title: str, work: Callable[[], str], share_done: Callable[[], float] | None = None
) -> str:
    """Do the work, which draws nothing, and return its message. If the page stops, `show_writes` takes over.

    While it is under way, another by the same title is refused.
    """
    writes = _writes_of(store)
    if title in writes and not writes[title].outcome.done():
        raise WorkbenchError(f"{title} is already under way. Wait until it has ended.")
    write = writes[title] = _Write(title, _threads.submit(work), share_done)
    place = st.empty()
    while wait([write.outcome], _LOOK_EVERY_SECONDS).not_done:
        with place:
            _show_progress(write)
    place.empty()
    _forget(store, title)
    return write.outcome.result()


def show_writes(store: Store) -> None:
    """Show the visitor's writes whose page was left: how far they are, and then how they ended."""
    with st.container():
        for write in list(_writes_of(store).values()):
            if not write.outcome.done():
                _follow(write)
                continue
            if write.outcome.exception() is None and not is_news(f"write {write.id}"):
                _forget(store, write.title)
                continue
            with st.container(horizontal=True, vertical_alignment="center"):
                _show_ending(write)
                st.button("Dismiss", f"dismiss {write.title}", on_click=_forget, args=(store, write.title))


def _writes_of(store: Store) -> dict[str, _Write]:
    return _untold.setdefault((store.location, store.user.name), {})


def _forget(store: Store, title: str) -> None:
    _writes_of(store).pop(title, None)


@st.fragment(run_every=1)
def _follow(write: _Write) -> None:
    if write.outcome.done():
        st.rerun()
    _show_progress(write)


def _show_progress(write: _Write) -> None:
    text = literal(f"{write.title}. It goes on if you leave this page.")
    if write.share_done:
        st.progress(write.share_done(), text)
    else:
        st.info(text, icon="spinner")


def _show_ending(write: _Write) -> None:
    error = write.outcome.exception()
    if error is None:
        st.success(literal(write.outcome.result()))
        return
    why = str(error) if isinstance(error, WorkbenchError) else f"Unexpected {type(error).__name__}: {error}"
    st.error(worded(f"{write.title} failed. {why}"), icon=":material/error:")
