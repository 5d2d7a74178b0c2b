"""Results in a notebook: each displays as its report's blocks, and each list has a DataFrame.

Results are defined in every layer, and most layers cannot import the reports. So their `_repr_html_` and
`to_dataframe` are added here, from the two tables below.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import wraps
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin

from workbench.calibration.difference import Difference
from workbench.calibration.judge_table import JudgeTable
from workbench.calibration.note_shares import GroupShares
from workbench.calibration.panel import Agreement
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import Plan
from workbench.calibration.scorecard import Scorecard
from workbench.calibration.slices import Slices
from workbench.calibration.validation import ValidationResult
from workbench.core.estimate import Undefined
from workbench.core.plain import TPR, tnr_title
from workbench.pairwise.check import PairCheck
from workbench.pairwise.leaderboard import Leaderboard
from workbench.reports import agreement, dev_figures, notes, planning, scorecard, split, trends
from workbench.reports.changed_tasks import ChangedTasks, changed_tasks_section
from workbench.reports.combined_judges import judge_table_blocks
from workbench.reports.difference import difference_section
from workbench.reports.document import (
    Block,
    Caution,
    Document,
    Headline,
    Intervals,
    Paragraph,
    Section,
)
from workbench.reports.gate import Gate, gate_summary
from workbench.reports.html import as_notebook_html
from workbench.reports.judge_report import Report, report_document
from workbench.reports.leaderboard import leaderboard_document
from workbench.reports.pair_check import pair_check_sections
from workbench.reports.paired_audit import audit_section
from workbench.reports.pass_rate import pass_rate_sections
from workbench.reports.probes import Probes, probe_sections
from workbench.reports.records import facts_table, flat_record, records_blocks
from workbench.reports.scores import score_sections
from workbench.reports.tuning import Tuning, tuning_sections
from workbench.reports.validation import validation_blocks
from workbench.scoring.summary import ScoreSummary
from workbench.workflows.data.browsing import TracePage
from workbench.workflows.data.intake.options import Imported
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.version_comparison import VersionComparison
from workbench.workflows.labelling.history import OwnLabels
from workbench.workflows.labelling.splitting import SplitStatus
from workbench.workflows.notes.grouping import NotePage
from workbench.workflows.rates.auditing import DrawnAudit
from workbench.workflows.rates.auditing_all_modes import DrawnForAllModes
from workbench.workflows.rates.auditing_differences import DrawnPairs
from workbench.workflows.runs.running_all import RunResults
from workbench.workflows.scores.score_results import ScoreResult
from workbench.workflows.status import Status

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")


class Rows(list[T]):
    """A list that displays as a table, and has `to_dataframe()`."""


def _untitled(*blocks: Block) -> list[Section]:
    return [Section("", blocks)]


def _whole(document: Document) -> list[Section]:
    return [Section(document.title, [Paragraph(document.subtitle)]), *document.sections]


def _rows(rows: Sequence[Any]) -> list[Section]:
    if rows and isinstance(rows[0], PassRate):
        return [trends.trend_section(rows)]
    if rows and isinstance(rows[0], DevResult):
        rates = [(str(row.version.number), row.counts) for row in rows]
        return _untitled(dev_figures.rates_table("Version", rates, rows[0].scope))
    return _untitled(*records_blocks(rows))


def _dev_result(result: DevResult) -> list[Section]:
    blocks = dev_figures.dev_blocks(result.counts, result.scope, result.causes, result.unjudged)
    if result.problem:
        blocks.append(Caution(f"{result.problem.why} {result.problem.action}."))
    chart = Intervals.of([(TPR, result.counts.tpr), (tnr_title(result.scope), result.counts.tnr)])
    title = f"{result.version.judge}, version {result.version.number}, on dev"
    return [Section(title, [*blocks, chart, *dev_figures.step_agreement_blocks(result.step_agreement)])]


def _version_comparison(change: VersionComparison) -> list[Section]:
    tests = (change.overall, change.on_failures, change.on_good_answers)
    blocks = dev_figures.comparison_blocks(*tests, change.left_out, change.new.scope)
    return [*_untitled(*blocks), *_rows([change.old, change.new])]


def _all_modes_audit(drawn: DrawnForAllModes) -> list[Section]:
    assert drawn.all_modes.audit
    share = scorecard.all_modes_blocks(drawn.all_modes, len(drawn.unlabelled_ids))
    return _untitled(*share, *scorecard.audit_blocks(drawn.all_modes.audit))


def _status(status: Status) -> list[Section]:
    steps = [(mode.mode, mode.next) for mode in status.modes]
    if status.next:
        steps.append(("", status.next))
    return [Section(mode, [Headline(step.action), Paragraph(step.why)]) for mode, step in steps]


# How a result is put into words. Any other shows its rows or, failing that, its fields.
SECTIONS: dict[type, Callable[[Any], Sequence[Section]]] = {
    Agreement: agreement.agreement_sections,
    ChangedTasks: lambda page: [changed_tasks_section(page)],
    DevResult: _dev_result,
    Difference: lambda difference: [difference_section(difference)],
    DrawnAudit: lambda drawn: pass_rate_sections(drawn.result),
    DrawnForAllModes: _all_modes_audit,
    DrawnPairs: lambda drawn: [difference_section(drawn.result), audit_section(drawn.result.audit)],
    Gate: lambda gate: _whole(gate_summary(gate, ())),
    GroupShares: lambda shares: _untitled(*notes.share_blocks(shares, chart=True)),
    Imported: lambda imported: _untitled(Headline(imported.summary), *map(Paragraph, imported.notes)),
    JudgeTable: lambda table: _untitled(*judge_table_blocks(table)),
    Leaderboard: lambda board: _whole(leaderboard_document(board, "Leaderboard")),
    PairCheck: pair_check_sections,
    PassRate: pass_rate_sections,
    Plan: lambda plan: [planning.plan_section(plan)],
    Probes: probe_sections,
    Report: lambda report: _whole(report_document(report)),
    RunResults: lambda ran: _untitled(*records_blocks(ran.runs), *map(Caution, filter(None, [ran.problem]))),
    Scorecard: lambda card: _whole(scorecard.scorecard_document(card))[:-1],
    ScoreResult: lambda result: score_sections(result.summary),
    ScoreSummary: score_sections,
    Slices: lambda sliced: [trends.slices_section(sliced)],
    SplitStatus: lambda status: _untitled(split.counts_table(status.counts)),
    Status: _status,
    Tuning: tuning_sections,
    Undefined: lambda undefined: _untitled(Caution(undefined.reason)),
    ValidationResult: lambda result: _untitled(*validation_blocks(result)),
    VersionComparison: _version_comparison,
}
# Where a result keeps the rows of its DataFrame.
ROWS: dict[type, Callable[[Any], Sequence[Any]]] = {
    ChangedTasks: attrgetter("tasks"),
    GroupShares: attrgetter("groups"),
    JudgeTable: attrgetter("judges"),
    Leaderboard: attrgetter("systems"),
    NotePage: attrgetter("notes"),
    OwnLabels: attrgetter("labels"),
    Rows: lambda rows: rows,
    RunResults: attrgetter("runs"),
    Scorecard: lambda card: card,
    Slices: attrgetter("slices"),
    TracePage: attrgetter("traces"),
}


def for_notebooks(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function for users: the record that it returns can be displayed, and a list comes as `Rows`."""
    returned = inspect.signature(function).return_annotation
    if get_origin(returned) is not list:
        _make_displayable(*filter(is_dataclass, get_args(returned) or [returned]))
        return function

    @wraps(function)
    def as_rows(*args: Any, **kwargs: Any) -> Rows[Any]:
        return Rows(function(*args, **kwargs))

    return as_rows


def to_dataframe(result: Any) -> "DataFrame":
    """Make a pandas DataFrame with a row for each item. Nested fields are columns such as `pass_rate.low`."""
    from pandas import DataFrame

    return DataFrame([flat_record(row) for row in ROWS[type(result)](result)])


def _repr_html_(result: Any) -> str:
    kind = type(result)
    if kind in SECTIONS:
        return as_notebook_html(SECTIONS[kind](result))
    if kind in ROWS:
        return as_notebook_html(_rows(ROWS[kind](result)))
    return as_notebook_html(_untitled(facts_table(result)))


def _make_displayable(*kinds: Any) -> None:
    for kind in kinds:
        kind._repr_html_ = _repr_html_
        if kind in ROWS:
            kind.to_dataframe = to_dataframe


_make_displayable(*SECTIONS, *ROWS)
