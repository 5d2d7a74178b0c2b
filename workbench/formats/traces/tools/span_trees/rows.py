"""The row that a tree of spans makes."""

from collections.abc import Iterable
from typing import Any

from workbench.formats.label_values import Judgement
from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.json_values import as_dict, as_list, as_text, first_of
from workbench.formats.traces.messages import decoded
from workbench.formats.traces.tools.flat import Record, flat_row
from workbench.formats.traces.tools.span_trees.conversations import conversation_of
from workbench.formats.traces.tools.span_trees.tree import Span, Tree

_NOT_CAPTURED = "The messages were not captured (turn on content capture in the instrumentation)"


def run_row(
    tree: Tree,
    original: Record,
    *,
    scores: Iterable[tuple[Any, Judgement]] = (),
    notes: Iterable[str] = (),
    **columns: Any,
) -> Record:
    """Make a trace's row, as `flat_row` does. Options can name the root's `input` and `output`."""
    conversation = conversation_of(tree)
    root = tree.root or Span()
    recorded = {"input": decoded(root.input), "output": decoded(root.output)}
    notes = [*conversation.notes, *notes]
    if tree.calls and not tree.root:
        notes.append(_NOT_CAPTURED)
    writers = [conversation.call or root, *reversed(tree.calls)]
    from_spans = {
        "model": next((span.model for span in writers if span.model), None),
        "context": _passages(tree, recorded),
        "error": root.error or None,
    }
    problem = "\n".join(notes)
    return flat_row(
        original | recorded, conversation.turns, scores=scores, problem=problem, **from_spans | columns
    )


def _passages(tree: Tree, recorded: Record) -> list[Any] | None:
    """List what was retrieved, each passage once. With no retriever's span, the root may hold them."""
    passages = {as_text(passage): passage for span in tree.retrievers for passage in _retrieved(span.output)}
    if passages:
        return list(passages.values())
    for value in reversed(recorded.values()):
        held = first_of(value, *ROLES["context"])
        if isinstance(held, list | str):
            return as_list(held)
    return None


def _retrieved(output: Any) -> list[Any]:
    output = decoded(output)
    return as_list(first_of(as_dict(output), *ROLES["context"]) or output)
