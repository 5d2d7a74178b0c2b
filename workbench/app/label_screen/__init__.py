"""The keyboard labelling screen, for any kind of item and any set of choices."""

from workbench.app.label_screen.component import labelling_screen
from workbench.app.label_screen.records import (
    Answer,
    Instructions,
    Item,
    Meter,
    Option,
    Prefill,
    Question,
    Task,
)
from workbench.app.label_screen.trace_items import trace_item

__all__ = [
    "Answer",
    "Instructions",
    "Item",
    "Meter",
    "Option",
    "Prefill",
    "Question",
    "Task",
    "labelling_screen",
    "trace_item",
]
