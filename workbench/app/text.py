"""Shows users' and judges' text as written.

Every Streamlit slot that renders Markdown (messages, captions, headings, widget labels, option labels of
radios and pills, `st.table`) would fetch its images and obey its directives. Text that is not ours goes
through `literal`, or into `st.text`, `st.code`, a select box or a dataframe.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from workbench.core.errors import WorkbenchError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def literal(text: str) -> str:
    """Markdown that displays as `text`, on one line."""
    # Streamlit rewrites arrows, emoji codes and links after it has undone escapes; a word joiner stops that.
    return _PUNCTUATION.sub(lambda mark: f"\\{mark[0]}\u2060", " ".join(text.split()))


@contextmanager
def user_errors() -> Iterator[None]:
    """Show a WorkbenchError in place, and carry on after the block."""
    try:
        yield
    except WorkbenchError as error:
        st.error(literal(str(error)), icon=":material/error:")
