"""How a batch differs from its baseline, in words."""

from collections.abc import Iterator

from workbench.calibration.difference import Difference
from workbench.calibration.task_counts import TaskCounts
from workbench.core.estimate import Undefined
from workbench.core.plain import counted
from workbench.reports.document import (
    Block,
    Caution,
    Headline,
    Intervals,
    Paragraph,
    Section,
    Table,
    signed_points,
)


def difference_sentence(difference: Difference) -> str:
    if isinstance(difference.change, Undefined):
        return difference.change.reason
    batch, baseline = repr(difference.batch.batch), repr(difference.baseline.batch)
    if difference.drop_by_verdicts:
        return (
            f"By the judge's verdicts, {batch} is worse than {baseline}: a change of "
            f"{signed_points(difference.drop_by_verdicts)}. The change by audit, "
            f"{signed_points(difference.change)}, is too rough to confirm or deny that. "
            f"{'Topping it up' if difference.audited else 'Larger audits of both batches'} would tell."
        )
    relations = {"better": "is better than", "worse": "is worse than"}
    relation = relations.get(difference.finding or "", "is not clearly different from")
    changed = "by the audit, the pass rate changed" if difference.audited else "the pass rate changed"
    return f"{batch} {relation} {baseline}: {changed} by {signed_points(difference.change)}."


def tasks_sentence(tasks: TaskCounts) -> str:
    broke, fixed = len(tasks.broken_tasks), len(tasks.fixed_tasks)
    sentence = (
        f"By the judge's verdicts, {broke:,} of {counted(tasks.matching.matched, 'task')} broke and "
        f"{counted(fixed, 'was', 'were')} fixed."
    )
    if tasks.no_verdict:
        sentence += f" That leaves out {counted(tasks.no_verdict, 'task')} with no verdict."
    return sentence


def difference_section(difference: Difference) -> Section:
    title = f"Pass rate of {difference.batch.batch} against {difference.baseline.batch}"
    tasks = task_blocks(difference)
    if difference.audit and not difference.audited:
        tasks.insert(
            0, Paragraph("An audit of this difference will count once the experts have labelled it.")
        )
    if isinstance(difference.change, Undefined):
        return Section(title, [Caution(difference.change.reason), *tasks])
    sides = (difference.baseline, difference.batch)
    chart = Intervals.of(
        [(f"{side.batch} ({side.headline})", side.pass_rate) for side in sides if side.headline]
    )
    note = Paragraph(_basis(difference))
    return Section(title, [Headline(difference_sentence(difference)), chart, note, *tasks])


def task_blocks(difference: Difference) -> list[Block]:
    """Count what became of the tasks, if the batches are paired."""
    tasks = difference.tasks
    if tasks is None:
        return []
    rows = [
        ("In both batches", tasks.matching.matched),
        ("Broke", len(tasks.broken_tasks)),
        ("Were fixed", len(tasks.fixed_tasks)),
        ("Have identical answers", tasks.identical),
    ]
    unknown = [
        ("Lack a verdict", tasks.no_verdict),
        (f"Only in {difference.baseline.batch}", tasks.matching.only_in_baseline),
        (f"Only in {difference.batch.batch}", tasks.matching.only_in_batch),
    ]
    rows += [(name, count) for name, count in unknown if count]
    table = Table(("Tasks", "Count"), [(name, f"{count:,}") for name, count in rows])
    return [table, *map(Paragraph, _task_notes(difference, tasks))]


def _task_notes(difference: Difference, tasks: TaskCounts) -> Iterator[str]:
    if tasks.broken_tasks or tasks.fixed_tasks:
        yield "The judge says which tasks broke or were fixed, so some of those are its own mistakes."
    if difference.batch.version != difference.baseline.version:
        yield (
            f"Tasks are compared by version {difference.batch.version} of the judge. Run it on "
            f"{difference.baseline.batch!r} too."
        )
    if tasks.judge_flips:
        yield (
            f"It gave opposite verdicts on {counted(tasks.judge_flips, 'pair')} of identical answers, which "
            "count as no change."
        )
    if tasks.independent < tasks.tasks:
        yield (
            "Tasks that share a group or an input count as one, which leaves "
            f"{counted(tasks.independent, 'independent task')}."
        )
    if tasks.unknown_share:
        yield "A missing answer or verdict could be a pass or a failure, and the interval covers both."


def _basis(difference: Difference) -> str:
    if difference.audited:
        return (
            "The change comes from the experts' labels on both answers of a random sample of the tasks whose "
            "answer changed. It assumes nothing about the judge, so it can differ from the two rates."
        )
    if difference.unchanged:
        return "Every answer is identical in both batches. The interval allows for tasks that were not run."
    if not difference.shares_calibration:
        return "The two rates rest on different evidence, so the difference carries the error of both."
    if difference.paired:
        return (
            "The batches ran the same tasks, so each task is compared with itself, allowing for the judge's "
            "mistakes. The difference is therefore surer than the two intervals suggest."
        )
    return (
        "The batches share few tasks or none, so they are compared as wholes. Both rates are corrected with "
        "one validation, whose error moves them together. The difference is therefore surer than the two "
        "intervals suggest."
    )
