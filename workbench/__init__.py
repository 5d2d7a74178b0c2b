"""Judge Workbench: find out whether an LLM judge is right, and correct the numbers it reports."""

from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any

from workbench.core.keywords import with_listed_options

if TYPE_CHECKING:
    from workbench.calibration.audit import audited_pass_rate as audited_pass_rate
    from workbench.calibration.audit import plan_audit as plan_audit
    from workbench.calibration.correction import estimate_success_rate as estimate_success_rate
    from workbench.core.errors import WorkbenchError as WorkbenchError
    from workbench.core.estimate import Estimate as Estimate
    from workbench.core.estimate import Undefined as Undefined
    from workbench.core.steps import steps_of as steps_of
    from workbench.core.steps import tool_calls as tool_calls
    from workbench.core.traces import Trace as Trace
    from workbench.core.verdicts import NoVerdict as NoVerdict
    from workbench.core.verdicts import Verdict as Verdict
    from workbench.formats.traces.reading import read_traces as read_traces
    from workbench.judges.parsing.verdicts import parse_verdict as parse_verdict
    from workbench.pairwise.ratings import bradley_terry as bradley_terry
    from workbench.workflows.pairs.leaderboard_files import write_leaderboard as write_leaderboard
    from workbench.workflows.pairs.ranking import rank as rank
    from workbench.workflows.probes.probing import probe_recorded as probe_recorded
    from workbench.workflows.project import Project as Project
    from workbench.workflows.scores.recorded_scores import score_recorded as score_recorded

# Loaded on first use, so that the command line starts without NumPy or SQLAlchemy.
_HOMES = {
    "Estimate": "core.estimate",
    "NoVerdict": "core.verdicts",
    "Project": "workflows.project",
    "Trace": "core.traces",
    "Undefined": "core.estimate",
    "Verdict": "core.verdicts",
    "WorkbenchError": "core.errors",
    "audited_pass_rate": "calibration.audit",
    "bradley_terry": "pairwise.ratings",
    "estimate_success_rate": "calibration.correction",
    "parse_verdict": "judges.parsing.verdicts",
    "plan_audit": "calibration.audit",
    "probe_recorded": "workflows.probes.probing",
    "rank": "workflows.pairs.ranking",
    "read_traces": "formats.traces.reading",
    "score_recorded": "workflows.scores.recorded_scores",
    "steps_of": "core.steps",
    "tool_calls": "core.steps",
    "write_leaderboard": "workflows.pairs.leaderboard_files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    value = getattr(import_module(f"workbench.{_HOMES[name]}"), name)
    if _HOMES[name].startswith("workflows."):
        import_module("workbench.workflows.notebook")  # so that its results display in a notebook
    globals()[name] = with_listed_options(value, __name__, name) if isinstance(value, FunctionType) else value
    return globals()[name]
