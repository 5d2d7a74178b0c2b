"""Shows users' and judges' text as written.

Every Streamlit slot that renders Markdown (messages, captions, headings, widget labels, option labels of
radios and pills, `st.table`) would fetch its images and obey its directives. Text that is not ours goes
through `literal`, or into `st.text`, `st.code`, a select box or a dataframe.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from workbench.app.widgets.page_words import in_page_words
from workbench.core.diff import Change, word_diff
from workbench.core.errors import WorkbenchError

# After it has undone escapes, Streamlit still rewrites these within each run of text. An empty span at the
# right place ends the run, and leaves nothing to see or copy.
_REWRITTEN = re.compile(
    r"""
      (?<=[-<>~])(?=[>=]) | (?<=<)(?=-) | (?<=-)(?=-(?![a-z]))  # arrows, dashes and comparisons
    | (?<=:)(?=[\w+-]+:|material/)                              # emoji codes and icons
    | (?<=:)(?=//) | (?<=www)(?=\.) | (?<=@)(?=[\w.-])          # web and mail addresses
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EMPTY_SPAN = ":small[]"
_MARKUP = re.compile(
    r"""
      [\\`*\[\]{<&$~|\#] | :(?!\ )
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore inside a word is plain
    | ^[-+>]  # a list or a quotation
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)]( |$))")
_DIFF_HTML = {
    Change.KEPT: "{}",
    Change.REMOVED: '<del style="background: #e5484d40">{}</del>',
    Change.ADDED: '<ins style="background: #30a46c40">{}</ins>',
}


def literal(text: str) -> str:
    """Return Markdown that displays as `text`, on one line."""
    runs = _REWRITTEN.split(" ".join(text.split()))
    escaped = _EMPTY_SPAN.join(_MARKUP.sub(r"\\\g<0>", run) for run in runs)
    return _LIST_NUMBER.sub(r"\g<0>\\", escaped)


def show_diff(old: str, new: str) -> None:
    """Show one text, with removed words struck out and added words underlined."""
    marked = "".join(_DIFF_HTML[change].format(escape(words)) for change, words in word_diff(old, new))
    st.html(f'<div style="white-space: pre-wrap; overflow-wrap: anywhere">{marked}</div>')


def worded(message: str) -> str:
    """Return Markdown for a workflow's message, line by line, with controls in place of options."""
    return "  \n".join(map(literal, in_page_words(message).splitlines()))


def show_error(error: WorkbenchError) -> None:
    st.error(worded(str(error)), icon=":material/error:")


@contextmanager
def user_errors() -> Iterator[None]:
    """Show a WorkbenchError in place, and carry on after the block."""
    try:
        yield
    except WorkbenchError as error:
        show_error(error)
