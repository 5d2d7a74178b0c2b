"""Editing something that another tab or person may save meanwhile."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import streamlit as st

from workbench.app.widgets.drafts import base_of, draft_key, forget, has_text_to_restore
from workbench.core.hashing import digest
from workbench.judges.description import line_diff

T = TypeVar("T")


class Edit(Generic[T]):
    """Draw the inputs from `base`, as the draft `key`. The base stays while the visitor has changed anything.

    `name` must not depend on the version. `in_words` gives all that the inputs can change, as text.
    """

    def __init__(self, name: str, stored: T, in_words: Callable[[T], str]) -> None:
        self.key = draft_key(name)
        self.base: T = st.session_state.setdefault(f"{self.key} base", stored)
        self._stored_words = in_words(stored)
        self._base_words = base_of(self.key, self._stored_words)
        if has_text_to_restore(self.key):
            st.session_state[f"{self.key} untouched"] = None

    def may_save(self, typed: Mapping[str, Any]) -> bool:
        """If another save came first, show it and ask. Inputs that nobody has changed just follow it."""
        untouched = st.session_state.setdefault(f"{self.key} untouched", dict(typed))
        if self._stored_words == self._base_words:
            return True
        if typed == untouched:
            self.close()
            st.rerun()
        with st.container(border=True):
            st.error(
                "Another change was saved while you were editing, so yours is not saved yet. "
                "What you typed is still above, and this is the other change:"
            )
            st.code(line_diff(self._base_words, self._stored_words), language="diff", wrap_lines=True)
            key = f"{self.key} over {digest(self._stored_words)}"
            return st.checkbox("I have read it. Save mine over it.", key=key)

    def close(self) -> None:
        """Drop what was typed, so that the inputs next show what is stored."""
        forget(self.key)
