"""A leaderboard in words and tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from workbench.core.estimate import Estimate, Undefined
from workbench.core.plain import counted, figure, with_interval
from workbench.pairwise.leaderboard import Leaderboard, Standing
from workbench.pairwise.position import PositionCounts
from workbench.pairwise.unknown import RESUME
from workbench.reports.document import (
    Block,
    Caution,
    Document,
    Headline,
    Intervals,
    Paragraph,
    Section,
    Table,
)

_NONE = "–"
_WIDEST_GRID = 15
_BOUNDED = "Each counts as a loss at the low end of an interval, and as a win at the high end."


class _Shaded(str):
    """A win rate as text, which HTML shows as a cell of a heat map."""

    def __html__(self) -> str:
        lead = float(self.rstrip("%")) / 100 - 0.5
        colour = f"rgb({'15 140 125' if lead > 0 else '217 119 6'} / {1.3 * abs(lead):.2f})"
        box = "display: block; margin: -.3rem -.8rem -.3rem 0; padding: .3rem; text-align: center"
        return f'<span style="{box}; background: {colour}">{self}</span>'


def leaderboard_document(board: Leaderboard, title: str) -> Document:
    judges = ", ".join(sorted({match.judge for match in board.matches if match.judge})[:5])
    subtitle = counted(len(board.matches) + board.sealed, "match", "matches")
    if judges:
        subtitle += f", judged by {judges}"
    sections = [
        Section("Standings", [*standings_blocks(board), main_chart(board)]),
        Section("Head to head", head_to_head_blocks(board)),
        Section("How to read this", method_blocks(board)),
    ]
    return Document(title, subtitle, sections)


def standings_blocks(board: Leaderboard) -> list[Block]:
    rate = f"Win rate against {board.yardstick}" if board.yardstick else "Win rate"
    header = ["Rank", "System", rate, "SE", "Won/lost/tied", "Rating"]
    rows = [_row(system, is_yardstick=system.name == board.yardstick) for system in board.systems]
    if any(isinstance(system.length_controlled, Estimate) for system in board.systems):
        header.append("Length-controlled")
        for row, system in zip(rows, board.systems, strict=True):
            row.append(figure(system.length_controlled))
    blocks: list[Block] = [headline(board), Table(header, rows)]
    if board.repeated:
        repeats = counted(board.repeated, "row")
        blocks.append(Caution(f"Left out {repeats} that another file also has, so each match counts once."))
    if board.unjudged:
        waiting = f"{counted(board.unjudged, 'pair')} not judged yet, or with a failed call"
        blocks.append(Caution(f"{waiting}. {_BOUNDED} {RESUME}"))
    if board.no_verdict:
        blocks.append(Paragraph(f"No verdict on {counted(board.no_verdict, 'match', 'matches')}. {_BOUNDED}"))
    return [*blocks, *position_blocks(board.position), *_missing(board)]


def headline(board: Leaderboard) -> Headline:
    best = board.systems[0]
    leaders = [system.name for system in board.systems if _could_be_first(system)]
    if board.unranked:
        text = f"No leader can be named: too many matches of {_listed(board.unranked)} have no verdict yet."
        if len(leaders) == 1:
            text += f" Of the systems with a rating, {leaders[0]} is ahead."
        return Headline(text)
    if isinstance(best.rank_range, Undefined):
        return Headline("These matches give no ratings, so the systems are listed by win rate.")
    if best.rank_range == (1, 1):
        return Headline(f"{best.name} is ahead of every other system, by this judge.")
    return Headline(f"No clear leader: {_listed(leaders)} could each be first.")


def _could_be_first(system: Standing) -> bool:
    return isinstance(system.rank_range, tuple) and min(system.rank_range) == 1


def _listed(names: Sequence[str]) -> str:
    if len(names) > 6:
        return ", ".join(names[:6]) + "…"
    return ", ".join(names)


def main_chart(board: Leaderboard) -> Intervals:
    """Chart the ratings or, where there are none, the win rates."""
    if any(isinstance(system.rating, Estimate) for system in board.systems):
        return Intervals.of(((system.name, system.rating) for system in board.systems), ".0f")
    return Intervals.of((system.name, system.win_rate) for system in board.systems)


def head_to_head_blocks(board: Leaderboard) -> list[Block]:
    names = list(board.head_to_head)[:_WIDEST_GRID]
    rows = [
        [name, *(_Shaded(f"{rates[other]:.0%}") if other in rates else "" for other in names)]
        for name, rates in board.head_to_head.items()
    ]
    key = "The win rate of each row's system against each column's: green is ahead, and orange behind."
    if len(rows) > len(names):
        key += f" The columns are the best {len(names)}."
    return [Paragraph(key), Table(["", *names], rows)]


def position_blocks(position: PositionCounts) -> list[Block]:
    if isinstance(position.consistency, Undefined):
        if not position.pairs:
            return []
        return [Paragraph(f"Position consistency: {position.consistency.reason}")]
    text = (
        f"With the answers swapped, the judge keeps its verdict on {with_interval(position.consistency)} of "
        f"{counted(position.consistency.n, 'pair')}. It favours the first answer on "
        f"{position.favours_first:,} and the second on {position.favours_second:,}."
    )
    return [Paragraph(text)]


def method_blocks(board: Leaderboard) -> list[Block]:
    against = "against all of a system's opponents"
    if board.yardstick:
        against = f"against {board.yardstick}"
    controlled = [system.length_controlled for system in board.systems]
    variants = "; ".join(sorted({rate.method for rate in controlled if isinstance(rate, Estimate)}))
    sentences = [
        f"Win rates are {against}, and a tie is half a win. SE is the standard error, and brackets "
        "hold 95% intervals.",
        "Ratings are Bradley-Terry strengths: 1000 is average, and 400 points more means odds of 10 to 1. "
        "A rank is a range wherever intervals overlap.",
        "Every figure is the judge's opinion. Check the judge against experts before you act on it.",
    ]
    if variants:
        sentences.insert(1, f"The length-controlled rate is that at equal length ({variants}).")
    return list(map(Paragraph, sentences))


def _row(system: Standing, *, is_yardstick: bool) -> list[str]:
    ranks, error = system.rank_range, system.standard_error
    record = f"{system.wins}/{system.losses}/{system.draws}"
    if system.no_verdict:
        record += f"\n{system.no_verdict} no verdict"
    if system.unjudged:
        record += f"\n{system.unjudged} not judged"
    results = [figure(system.win_rate), _NONE if isinstance(error, Undefined) else f"{error:.1%}", record]
    if is_yardstick:
        results = ["50% (the baseline)", _NONE, _NONE]
    rank = _NONE if isinstance(ranks, Undefined) else "–".join(map(str, dict.fromkeys(ranks)))
    return [rank, system.name, *results, figure(system.rating, ".0f")]


def _missing(board: Leaderboard) -> Iterator[Block]:
    """Give each reason for a missing score once, with the systems that it holds for."""
    names = defaultdict(list)
    for system in board.systems:
        scores = {"Win rate": system.win_rate, "Rating": system.rating}
        if system.name != board.baseline:
            scores["Length-controlled rate"] = system.length_controlled
        titles = defaultdict(list)
        for title, score in scores.items():
            titles[score.reason if isinstance(score, Undefined) else score.note].append(title)
        for reason in filter(None, titles):
            names[", ".join(titles[reason]).capitalize(), reason].append(system.name)
    for (title, reason), systems in names.items():
        if len(systems) < len(board.systems):
            title += f" of {', '.join(systems)}"
        yield Paragraph(f"{title}: {reason}")
