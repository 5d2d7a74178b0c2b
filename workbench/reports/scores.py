"""A scorer's figures, as the page and the command give them."""

from collections.abc import Sequence

from workbench.core.estimate import Estimate, Undefined
from workbench.core.plain import causes_in_words, counted, with_interval
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Section, Table
from workbench.scoring.correlation import Correlation
from workbench.scoring.summary import ScoreSummary

_MOST_DRAWN = 12


def score_sections(summary: ScoreSummary) -> list[Section]:
    sections = [Section("Mean score", _overall(summary))]
    if summary.by:
        sections.append(Section("By category", _by_category(summary)))
    if isinstance(summary.experts, Correlation):
        sections.append(Section("Against experts", _against_experts(summary.experts, summary.off_scale)))
    elif summary.off_scale:
        none = Caution(f"All {summary.off_scale:,} ratings are off the experts' scale. Check that scale.")
        sections.append(Section("Against experts", [none]))
    return sections


def _digits(summary: ScoreSummary) -> str:
    return ".3f" if summary.scale.high - summary.scale.low <= 1 else ".2f"


def _overall(summary: ScoreSummary) -> list[Block]:
    scale, mean = summary.scale, with_interval(summary.mean, _digits(summary))
    causes = causes_in_words(summary.causes)
    counts = f"Scored: {summary.scored:,}. No score: {summary.no_score:,}{f' ({causes})' if causes else ''}."
    blocks: list[Block]
    if isinstance(summary.mean, Undefined):
        blocks = [Caution(f"No mean score. {summary.mean.reason}"), Paragraph(counts)]
    else:
        counts += " The range beside the mean is its 95% interval."
        if summary.no_score or summary.unscored:
            counts += " It allows for any score on the traces that have none."
        headline = Headline(f"Mean score {mean}, on a scale of {scale.low:g} to {scale.high:g}.")
        blocks = [headline, Paragraph(counts)]
    if summary.labels:
        given = ", ".join(f"{label} ({n:,})" for label, n in summary.labels.items())
        blocks.append(Paragraph(f"Labels chosen: {given}."))
    if summary.sampled and (summary.labels or summary.by or isinstance(summary.experts, Correlation)):
        blocks.append(
            Paragraph(
                "The mean is of all traces. Labels, categories and ratings in the metadata are from a "
                f"random {summary.sampled:,} of {summary.sampled_from:,}."
            )
        )
    if summary.sealed:
        blocks.append(
            Paragraph(
                f"{counted(summary.sealed, 'trace is', 'traces are')} in the test split of a judge made of "
                "this scorer: in the mean, but in no category, correlation or file."
            )
        )
    if summary.unscored and isinstance(summary.mean, Estimate):
        blocks.append(Caution(f"{counted(summary.unscored, 'trace is', 'traces are')} not scored yet."))
    return blocks


def _by_category(summary: ScoreSummary) -> list[Block]:
    rows = [
        (
            name,
            with_interval(each.mean, _digits(summary)),
            f"{each.scored:,}",
            f"{each.no_score + each.unscored:,}",
        )
        for name, each in summary.categories.items()
    ]
    return [Table((summary.by, "Mean (95% interval)", "Scored", "No score"), rows)]


def category_chart(summary: ScoreSummary) -> list[Block]:
    """The table's means as a picture, where they are few enough to draw."""
    chart = Intervals.of(((name, each.mean) for name, each in summary.categories.items()), ".2f")
    return [chart] if 1 < len(chart.rows) <= _MOST_DRAWN else []


def batch_blocks(summaries: Sequence[ScoreSummary]) -> list[Block]:
    """One scorer's mean in each of several batches."""
    rows = [
        (f"{each.batch} ({each.scored:,} scored, {each.no_score + each.unscored:,} no score)", each.mean)
        for each in summaries
    ]
    reasons = [
        Paragraph(f"{each.batch}: {each.mean.reason}")
        for each in summaries
        if isinstance(each.mean, Undefined)
    ]
    return [Intervals.of(rows, ".2f"), *reasons]


def _against_experts(found: Correlation, off_scale: int) -> list[Block]:
    rows = [
        ("Pearson (1 is perfect, 0 is no link)", with_interval(found.pearson, ".3f")),
        ("Spearman (by rank)", with_interval(found.spearman, ".3f")),
        ("Kendall (by order of pairs)", with_interval(found.kendall, ".3f")),
        ("RMSE (typical error, in points)", with_interval(found.rmse, ".3f")),
    ]
    counts = f"Rated and scored: {found.n:,}. Rated, with no score: {found.no_score:,}."
    blocks: list[Block] = [
        Table(("Figure", "Value (95% interval)"), rows),
        Paragraph(
            counts + (f" Ratings off the experts' scale, left out: {off_scale:,}." if off_scale else "")
        ),
    ]
    if isinstance(found.spearman, Estimate) and found.spearman.low <= 0:
        blocks.append(Caution("These scores are not shown to rank answers as the experts do."))
    return blocks
