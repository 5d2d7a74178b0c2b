"""What a tree of spans tells of a run, and the row that it makes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from workbench.formats.labels.values import Judgement
from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.json_values import as_dict, as_list, as_text, first_of
from workbench.formats.traces.messages import Turn, decoded, is_printed_object
from workbench.formats.traces.tools.flat import Record, flat_row
from workbench.formats.traces.tools.span_trees.conversations import conversation_of
from workbench.formats.traces.tools.span_trees.tree import Span, Tree

_NOT_CAPTURED = "The messages were not captured (turn on content capture in the instrumentation)"


@dataclass(frozen=True)
class Run:
    turns: list[Turn]
    notes: list[str]
    recorded: Record  # the root's input and output, by the paths that options name them with
    model: str
    passages: list[Any]
    error: str

    def row(
        self,
        original: Record,
        *,
        scores: Iterable[tuple[Any, Judgement]] = (),
        problem: str = "",
        **columns: object,
    ) -> Record:
        """Make the trace's row, as `flat_row` does."""
        return flat_row(
            original | self.recorded,
            self.turns,
            scores=scores,
            problem="\n".join(filter(None, (*self.notes, problem))),
            model=self.model or None,
            context=self.passages or None,
            error=self.error or None,
            **columns,
        )


def read_run(tree: Tree, paths: tuple[str, str] = ("input", "output")) -> Run:
    """`paths` are what the file calls a span's input and output."""
    conversation = conversation_of(tree, paths)
    root = tree.root or Span()
    sides = zip(paths, (root.input, root.output), strict=True)
    recorded = {path: decoded(value) for path, value in sides if value is not None}
    notes = conversation.notes
    if tree.calls and not tree.root:
        notes = [*notes, _NOT_CAPTURED]
    writers = [conversation.call or root, root, *reversed(tree.calls)]
    model = next((span.model for span in writers if span.model), "")
    return Run(conversation.turns, notes, recorded, model, _passages(tree, recorded), root.error)


def _passages(tree: Tree, recorded: Record) -> list[Any]:
    """List what each search added to the ones before it. With no retriever's span, the root may hold it."""
    passages: list[Any] = []
    known: set[str] = set()
    for span in tree.retrievers:
        added = [passage for passage in _retrieved(span.output) if as_text(passage) not in known]
        passages += added
        known.update(map(as_text, added))
    if passages:
        return passages
    for value in recorded.values():
        held = first_of(value, *ROLES["context"])
        if held and not is_printed_object(held):
            return as_list(held)
    return []


def _retrieved(output: Any) -> list[Any]:
    output = decoded(output)
    return as_list(first_of(as_dict(output), *ROLES["context"], "output") or output)
