"""An agent's run from its tree of spans, whichever tool recorded them.

A tool's reader turns each of a trace's records into a `Span`, and then calls `read_run(Tree(spans)).row`.
"""

from workbench.formats.traces.tools.span_trees.model_calls import answer_of
from workbench.formats.traces.tools.span_trees.runs import read_run
from workbench.formats.traces.tools.span_trees.tool_steps import tool_turns
from workbench.formats.traces.tools.span_trees.tree import Kind, Span, Tree, instant

__all__ = ["Kind", "Span", "Tree", "answer_of", "instant", "read_run", "tool_turns"]
