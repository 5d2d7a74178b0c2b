"""A check of a pairwise judge, in words and tables."""

from collections.abc import Iterator

from workbench.core.estimate import Estimate, Undefined
from workbench.core.labels import Part
from workbench.core.plain import counted, with_interval
from workbench.pairwise.analysis import Habit
from workbench.pairwise.check import PairCheck
from workbench.reports.document import Block, Caution, Document, Headline, Paragraph, Section, Table
from workbench.reports.leaderboard import position_blocks
from workbench.reports.probes import Probes, probe_sections

_FEW_PAIRS, _WORN = 30, 3


def pair_check_document(check: PairCheck, probes: Probes | Undefined) -> Document:
    subtitle = f"{check.judge} in {check.comparison}, on {check.on}"
    sections = [*pair_check_sections(check), *probe_sections(probes)]
    return Document("Check of a pairwise judge", subtitle, sections)


def pair_check_sections(check: PairCheck) -> list[Section]:
    return [
        Section("Agreement with the experts", list(_agreement(check))),
        Section("Win rates by the experts' standard", _corrected(check)),
        Section("Habits", _habits(check)),
    ]


def _agreement(check: PairCheck) -> Iterator[Block]:
    analysis = check.analysis
    waiting = (
        f"{check.unjudged:,} of {counted(analysis.pairs, 'pair')} in {check.on} are not judged yet, or their "
        "calls failed. Run the check: it resumes."
    )
    if isinstance(analysis.agreement, Undefined):
        mostly_waiting = 2 * check.unjudged >= analysis.no_verdict
        yield Caution(f"No agreement figure. {waiting if mostly_waiting else analysis.agreement.reason}")
        return
    yield Headline(
        f"The judge agrees with the experts on {with_interval(analysis.agreement)} of {check.on} pairs."
    )
    yield Paragraph(
        f"{counted(analysis.pairs, 'pair')}, {analysis.no_verdict:,} of them without a verdict. Those "
        "count as wrong at the low end of the interval, and as right at the high end. "
        "A tie against a win is half right, so guessing scores 50%."
    )
    if check.unjudged:
        yield Caution(waiting)
    if analysis.agreement.low <= 0.5:
        yield Caution("That is not shown to beat guessing. Improve the judge, or label more pairs.")
    elif analysis.agreement.n < _FEW_PAIRS:
        yield Caution(f"Fewer than {_FEW_PAIRS} pairs give a rough figure. Label more pairs.")
    if check.on is Part.TEST and check.test_openings >= _WORN:
        yield Caution(f"Test was opened {check.test_openings} times. Retire it, and label fresh pairs.")
    price = "Unknown" if check.cost_per_1000 is None else f"${check.cost_per_1000:,.2f}"
    rows = [
        ("Judge against the other experts' majority", with_interval(analysis.judge_leave_one_out)),
        ("One expert against that same majority", with_interval(analysis.experts_leave_one_out)),
        ("Bias: most runs disagree with most experts", with_interval(analysis.bias)),
        ("Variance: a run disagrees with the other runs", with_interval(analysis.variance)),
        ("Ranking of systems (Spearman)", with_interval(analysis.spearman, ".2f")),
        ("Win rates of systems (Pearson)", with_interval(analysis.pearson, ".2f")),
        ("Price of 1,000 pairs", price),
        ("Time of 1,000 pairs, one call at a time", f"{check.seconds_per_1000:,.0f} s"),
    ]
    yield Table((), rows)


def _corrected(check: PairCheck) -> list[Block]:
    rows = [(row.name, with_interval(row.win_rate), with_interval(row.corrected)) for row in check.systems]
    against = "against all of a system's opponents"
    if check.baseline and all(row.name != check.baseline for row in check.systems):
        against = f"against {check.baseline}"
    note = f"Win rates {against}, corrected by the randomly drawn pairs that experts labelled in {check.on}."
    if check.on is Part.DEV and any(isinstance(row.corrected, Estimate) for row in check.systems):
        note += " Tuning the judge on dev biases these: quote those from test."
    return [Table(("System", "By the judge", "Corrected"), rows), Paragraph(note)]


def _habits(check: PairCheck) -> list[Block]:
    habits: dict[str, Habit] = {
        "The longer answer": check.analysis.prefers_longer,
        "The answer with a list": check.analysis.prefers_lists,
        "The answer shown first": check.prefers_first,
    }
    rows = [
        (name, with_interval(habit.judge), with_interval(habit.experts)) for name, habit in habits.items()
    ]
    return [Table(("How often it wins", "Judge", "Experts"), rows), *position_blocks(check.position)]
