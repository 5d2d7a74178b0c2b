"""An agent's run from its tree of spans, whichever tool recorded them.

A tool's reader turns each of a trace's records into a `Span`, and makes the trace's row with `run_row`.
"""

from workbench.formats.traces.tools.span_trees.rows import run_row
from workbench.formats.traces.tools.span_trees.tool_steps import tool_turns
from workbench.formats.traces.tools.span_trees.tree import Kind, Span, Tree, instant

__all__ = ["Kind", "Span", "Tree", "instant", "run_row", "tool_turns"]
