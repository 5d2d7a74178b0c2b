"""A leaderboard in words and tables."""

from collections import defaultdict
from collections.abc import Sequence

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
    matches = counted(len(board.matches) + board.sealed, "match", "matches")
    sections = [
        Section("Standings", [*standings_blocks(board), main_chart(board)]),
        Section("Head to head", head_to_head_blocks(board)),
        Section("How to read this", method_blocks(board)),
    ]
    return Document(title, matches + (f", judged by {judges}" if judges else ""), sections)


def standings_blocks(board: Leaderboard) -> list[Block]:
    controlled = any(isinstance(each.length_controlled, Estimate) for each in board.systems)
    header = ["Rank", "System", "Win rate", "SE", "Won/lost/tied", "Rating"]
    rows = [_row(each) + [figure(each.length_controlled)] * controlled for each in board.systems]
    blocks: list[Block] = [headline(board), Table(header + ["Length-controlled"] * controlled, rows)]
    if board.unjudged:
        waiting = f"{counted(board.unjudged, 'pair')} not judged yet, or with a failed call"
        blocks.append(Caution(f"{waiting}. {_BOUNDED} {RESUME}"))
    if board.no_verdict:
        blocks.append(Paragraph(f"No verdict on {counted(board.no_verdict, 'match', 'matches')}. {_BOUNDED}"))
    return [*blocks, *position_blocks(board.position), *_missing(board)]


def headline(board: Leaderboard) -> Headline:
    best = board.systems[0]
    if board.unranked:
        return _open_headline(board)
    if isinstance(best.rank_range, Undefined):
        return Headline("These matches give no ratings, so the systems are listed by win rate.")
    if best.rank_range == (1, 1):
        return Headline(f"{best.name} is ahead of every other system, by this judge.")
    close = [
        each.name for each in board.systems if isinstance(each.rank_range, tuple) and each.rank_range[0] == 1
    ]
    return Headline(f"No clear leader: {_listed(close)} could each be first.")


def _open_headline(board: Leaderboard) -> Headline:
    text = f"No leader can be named: too many matches of {_listed(board.unranked)} have no verdict yet."
    first = [
        each.name for each in board.systems if isinstance(each.rank_range, tuple) and each.rank_range[0] == 1
    ]
    if len(first) == 1:
        text += f" Of the systems with a rating, {first[0]} is ahead."
    return Headline(text)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + "…" * (len(names) > 6)


def main_chart(board: Leaderboard) -> Intervals:
    """The ratings or, where there are none, the win rates."""
    ratings = Intervals.of(((each.name, each.rating) for each in board.systems), ".0f")
    return ratings if ratings.rows else Intervals.of((each.name, each.win_rate) for each in board.systems)


def head_to_head_blocks(board: Leaderboard) -> list[Block]:
    names = list(board.head_to_head)[:_WIDEST_GRID]
    rows = [
        [name, *(_Shaded(f"{own[other]:.0%}") if other in own else "" for other in names)]
        for name, own in board.head_to_head.items()
    ]
    key = "The win rate of each row's system against each column's: green is ahead, and orange behind."
    if len(rows) > len(names):
        key += f" The columns are the best {len(names)}."
    return [Paragraph(key), Table(["", *names], rows)]


def position_blocks(position: PositionCounts) -> list[Block]:
    if isinstance(position.consistency, Undefined):
        return [Paragraph(f"Position consistency: {position.consistency.reason}")] if position.pairs else []
    text = (
        f"With the answers swapped, the judge keeps its verdict on {with_interval(position.consistency)} of "
        f"{counted(position.consistency.n, 'pair')}. It favours the first answer on "
        f"{position.favours_first:,} and the second on {position.favours_second:,}."
    )
    return [Paragraph(text)]


def method_blocks(board: Leaderboard) -> list[Block]:
    against = "against all of a system's opponents"
    if board.baseline:
        against = f"against {board.baseline} (whose own is against all the others)"
    variants = {
        each.length_controlled.method
        for each in board.systems
        if isinstance(each.length_controlled, Estimate)
    }
    sentences = [
        f"Win rates are {against}, and a tie is half a win. SE is the standard error, and brackets "
        "hold 95% intervals.",
        "Ratings are Bradley-Terry strengths: 1000 is average, and 400 points more means odds of 10 to 1. "
        "A rank is a range wherever intervals overlap.",
        "Every figure is the judge's opinion. Check the judge against experts before you act on it.",
    ]
    if variants:
        sentences.insert(
            1, f"The length-controlled rate is that at equal length ({'; '.join(sorted(variants))})."
        )
    return list(map(Paragraph, sentences))


def _row(system: Standing) -> list[str]:
    ranks, error = system.rank_range, system.standard_error
    return [
        _NONE if isinstance(ranks, Undefined) else "–".join(map(str, dict.fromkeys(ranks))),
        system.name,
        figure(system.win_rate),
        _NONE if isinstance(error, Undefined) else f"{error:.1%}",
        f"{system.wins}/{system.losses}/{system.draws}"
        + f"\n{system.no_verdict} no verdict" * bool(system.no_verdict)
        + f"\n{system.unjudged} not judged" * bool(system.unjudged),
        figure(system.rating, ".0f"),
    ]


def _missing(board: Leaderboard) -> list[Block]:
    """Each reason for a missing score once, with the systems that it holds for."""
    names = defaultdict(list)
    for each in board.systems:
        scores = {"Win rate": each.win_rate, "Rating": each.rating}
        if each.name != board.baseline:
            scores["Length-controlled rate"] = each.length_controlled
        titles = defaultdict(list)
        for title, score in scores.items():
            titles[score.reason if isinstance(score, Undefined) else score.note].append(title)
        for reason in filter(None, titles):
            names[", ".join(titles[reason]).capitalize(), reason].append(each.name)
    return [
        Paragraph(f"{title}{'' if len(own) == len(board.systems) else ' of ' + ', '.join(own)}: {reason}")
        for (title, reason), own in names.items()
    ]
