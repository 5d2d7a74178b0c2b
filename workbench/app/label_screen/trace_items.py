"""A trace as an item of the screen."""

from collections.abc import Sequence

from workbench.app.label_screen.records import Item, Task
from workbench.app.widgets.chat import passages_html, trace_html
from workbench.core.labels import Scope
from workbench.core.traces import Trace


def trace_item(trace: Trace, scope: Scope, tasks: Sequence[Task]) -> Item:
    conversation = trace._replace(context=())
    html = trace_html(conversation, scope=scope)
    raw_html = trace_html(conversation, scope=scope, raw=True)
    return Item(trace.id, html, raw_html, tasks, passages_html(trace.context))
