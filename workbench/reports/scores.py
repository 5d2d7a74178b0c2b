"""A scorer's figures, as the page and the command give them."""

from collections.abc import Iterator, Sequence

from workbench.core.estimate import Estimate, Undefined
from workbench.core.plain import causes_in_words, counted, with_interval
from workbench.reports.document import (
    Block,
    Caution,
    Headline,
    Intervals,
    Paragraph,
    Section,
    Table,
    figures_table,
)
from workbench.scoring.correlation import Correlation
from workbench.scoring.summary import ScoreSummary

_MOST_DRAWN = 12


def score_sections(summary: ScoreSummary) -> list[Section]:
    sections = [Section("Mean score", list(_overall(summary)))]
    if summary.by:
        sections.append(Section("By category", _by_category(summary)))
    if isinstance(summary.experts, Correlation):
        blocks = list(_against_experts(summary.experts, summary.off_scale))
        sections.append(Section("Against experts", blocks))
    elif summary.off_scale:
        none = Caution(f"All {summary.off_scale:,} ratings are off the experts' scale. Check that scale.")
        sections.append(Section("Against experts", [none]))
    return sections


def _digits(summary: ScoreSummary) -> str:
    return ".3f" if summary.scale.high - summary.scale.low <= 1 else ".2f"


def _overall(summary: ScoreSummary) -> Iterator[Block]:
    scale, mean = summary.scale, with_interval(summary.mean, _digits(summary))
    counts = f"Scored: {summary.scored:,}. No score: {summary.no_score:,}"
    if summary.causes:
        counts += f" ({causes_in_words(summary.causes)})"
    if isinstance(summary.mean, Undefined):
        yield Caution(f"No mean score. {summary.mean.reason}")
        yield Paragraph(f"{counts}.")
    else:
        counts += ". The range beside the mean is its 95% interval."
        if summary.no_score or summary.unscored:
            counts += " It allows for any score on the traces that have none."
        yield Headline(f"Mean score {mean}, on a scale of {scale.low:g} to {scale.high:g}.")
        yield Paragraph(counts)
    if summary.labels:
        given = ", ".join(f"{label} ({n:,})" for label, n in summary.labels.items())
        yield Paragraph(f"Labels chosen: {given}.")
    if summary.sampled and (summary.labels or summary.by or isinstance(summary.experts, Correlation)):
        yield Paragraph(
            "The mean is of all traces. Labels, categories and ratings in the metadata are from a "
            f"random {summary.sampled:,} of {summary.sampled_from:,}."
        )
    if summary.sealed:
        yield Paragraph(
            f"{counted(summary.sealed, 'trace is', 'traces are')} in the test split of a judge made of "
            "this scorer: in the mean, but in no category, correlation or file."
        )
    if summary.unscored and isinstance(summary.mean, Estimate):
        yield Caution(f"{counted(summary.unscored, 'trace is', 'traces are')} not scored yet.")


def _by_category(summary: ScoreSummary) -> list[Block]:
    rows = []
    for name, category in summary.categories.items():
        mean = with_interval(category.mean, _digits(summary))
        rows.append((name, mean, f"{category.scored:,}", f"{category.no_score + category.unscored:,}"))
    return [Table((summary.by, "Mean (95% interval)", "Scored", "No score"), rows)]


def category_chart(summary: ScoreSummary) -> list[Block]:
    """Chart the categories' means, where they are few enough to draw."""
    chart = Intervals.of(((name, category.mean) for name, category in summary.categories.items()), ".2f")
    return [chart] if 1 < len(chart.rows) <= _MOST_DRAWN else []


def batch_blocks(summaries: Sequence[ScoreSummary]) -> list[Block]:
    """Chart one scorer's mean in each of several batches."""
    rows, reasons = [], []
    for summary in summaries:
        counts = f"{summary.scored:,} scored, {summary.no_score + summary.unscored:,} no score"
        rows.append((f"{summary.batch} ({counts})", summary.mean))
        if isinstance(summary.mean, Undefined):
            reasons.append(Paragraph(f"{summary.batch}: {summary.mean.reason}"))
    return [Intervals.of(rows, ".2f"), *reasons]


def _against_experts(correlation: Correlation, off_scale: int) -> Iterator[Block]:
    figures = {
        "Pearson (1 is perfect, 0 is no link)": correlation.pearson,
        "Spearman (by rank)": correlation.spearman,
        "Kendall (by order of pairs)": correlation.kendall,
        "RMSE (typical error, in points)": correlation.rmse,
    }
    yield figures_table(figures.items(), ".3f")
    counts = f"Rated and scored: {correlation.n:,}. Rated, with no score: {correlation.no_score:,}."
    if off_scale:
        counts += f" Ratings off the experts' scale, left out: {off_scale:,}."
    yield Paragraph(counts)
    if isinstance(correlation.spearman, Estimate) and correlation.spearman.low <= 0:
        yield Caution("These scores are not shown to rank answers as the experts do.")
