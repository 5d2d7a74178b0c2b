"""Judge Workbench: find out whether an LLM judge is right, and correct the numbers it reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.calibration.audit import audited_pass_rate as audited_pass_rate
    from workbench.calibration.audit import plan_audit as plan_audit
    from workbench.calibration.correction import estimate_success_rate as estimate_success_rate
    from workbench.core.errors import WorkbenchError as WorkbenchError
    from workbench.core.estimate import Estimate as Estimate
    from workbench.core.estimate import Undefined as Undefined
    from workbench.core.traces import Trace as Trace
    from workbench.core.verdicts import NoVerdict as NoVerdict
    from workbench.core.verdicts import Verdict as Verdict
    from workbench.formats.reading import read_traces as read_traces
    from workbench.judging.parsing import parse_verdict as parse_verdict
    from workbench.pairwise.ratings import bradley_terry as bradley_terry
    from workbench.workflows.leaderboard_files import write_leaderboard as write_leaderboard
    from workbench.workflows.probing import probe_recorded as probe_recorded
    from workbench.workflows.project import Project as Project
    from workbench.workflows.ranking import rank as rank
    from workbench.workflows.recorded_scores import score_recorded as score_recorded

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
    "parse_verdict": "judging.parsing",
    "plan_audit": "calibration.audit",
    "probe_recorded": "workflows.probing",
    "rank": "workflows.ranking",
    "read_traces": "formats.reading",
    "score_recorded": "workflows.recorded_scores",
    "write_leaderboard": "workflows.leaderboard_files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(import_module(f"workbench.{_HOMES[name]}"), name)
