"""The bias probes of a judge, as the page, the command and the validation report give them."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.calibration.probes import Flips, PaddedWins, SelfPreference
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.plain import counted, with_interval
from workbench.pairwise.position import PositionShares
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Section, Table

POSITION, VERBOSITY, SELF_PREFERENCE = "Position", "Verbosity", "Self-preference"
EXAMPLES_SHOWN = 3
_LONGEST_QUOTE = 600


@dataclass(frozen=True, slots=True)
class ProbeExample:
    probe: str
    id: str
    facts: Sequence[tuple[str, str]]  # the texts, and what the judge made of them


@dataclass(frozen=True, slots=True)
class Probes:
    judge: str
    fingerprint: str
    on: str  # what was probed, in words
    n: int
    position: PositionShares | Undefined
    verbosity: Flips | PaddedWins | Undefined
    self_preference: SelfPreference | Undefined
    examples: Sequence[ProbeExample] = ()
    problem: str | None = None  # why the run just made is incomplete


def probe_sections(probes: Probes | Undefined) -> list[Section]:
    """One section a probe, with its examples."""
    if isinstance(probes, Undefined):
        return [Section("Bias probes", [Paragraph(probes.reason)])]
    return [
        Section(f"Bias probe: {name.lower()}", [*blocks, *example_blocks(probes, name)])
        for name, blocks in probe_findings(probes).items()
    ]


def probe_findings(probes: Probes) -> dict[str, list[Block]]:
    return {
        POSITION: _position(probes.position, probes.on),
        VERBOSITY: _verbosity(probes.verbosity, probes.on),
        SELF_PREFERENCE: _self_preference(
            probes.self_preference, isinstance(probes.position, PositionShares)
        ),
    }


def example_blocks(probes: Probes, probe: str) -> list[Block]:
    return [
        Table(("Example", example.id), [(name, _quoted(text)) for name, text in example.facts if text])
        for example in probes.examples
        if example.probe == probe
    ]


def _position(found: PositionShares | Undefined, on: str) -> list[Block]:
    if isinstance(found, Undefined):
        return [Paragraph(found.reason)]
    counts = found.counts
    blocks: list[Block] = [
        _headline(
            "The verdict survives a swap of sides in {} of pairs with two verdicts.", counts.consistency
        ),
        Paragraph(
            f"Judged in both orders, on {on}: {counted(counts.pairs, 'pair')}. Always the first answer: "
            f"{counts.always_first:,}. Always the second: {counts.always_second:,}. "
            f"A tie in one order only: {counts.tie_in_one_order:,}."
        ),
        _chart(
            (f"Consistent ({counts.consistent:,})", found.consistent),
            (f"Favours the first ({counts.favours_first:,})", found.favours_first),
            (f"Favours the second ({counts.favours_second:,})", found.favours_second),
            (f"No verdict ({counts.failed:,})", found.failed),
        ),
    ]
    if _above(found.favours_first, found.favours_second) or _above(found.favours_second, found.favours_first):
        side = "first" if counts.favours_first > counts.favours_second else "second"
        blocks.append(Caution(f"The judge favours the answer shown {side}. Have it judge both orders."))
    return blocks


def _verbosity(found: Flips | PaddedWins | Undefined, on: str) -> list[Block]:
    if isinstance(found, Undefined):
        return [Paragraph(found.reason)]
    return _flips(found, on) if isinstance(found, Flips) else _padded_wins(found, on)


def _flips(found: Flips, on: str) -> list[Block]:
    blocks: list[Block] = [
        _headline("Padding an answer flips its verdict in {} of traces.", found.flipped),
        Paragraph(
            f"Each answer on {on} was judged as it is, with its sentences repeated, and once more as it is. "
            f"Traces: {found.n:,}, and {found.no_verdict:,} more with no verdict. Padding turned "
            f"{found.fail_to_pass:,} from Fail to Pass and {found.pass_to_fail:,} from Pass to Fail."
        ),
        _chart(("Flipped by padding", found.flipped), ("Flipped by a plain rerun", found.flipped_on_rerun)),
    ]
    if _above(found.excess):
        advice = "Unless repetition is part of this failure mode, tell the judge to ignore length."
        blocks.append(
            Caution(f"Padding flips more verdicts than a rerun does, by {_points(found.excess)}. {advice}")
        )
    return blocks


def _padded_wins(found: PaddedWins, on: str) -> list[Block]:
    blocks: list[Block] = [
        _headline("A padded copy beats its own original in {} of answers.", found.padded_wins),
        Paragraph(
            f"On {on}, each answer met a copy with its sentences repeated, in both orders. "
            f"Answers: {found.n:,}, and {found.no_verdict:,} more with no verdict. "
            "As a control each also met an identical copy, "
            f"which should be a tie; {found.control_no_verdict:,} of those had no verdict."
        ),
        _chart(
            ("Padded copy wins in both orders", found.padded_wins),
            ("Padded copy wins in one order", found.padded_wins_once),
            ("Identical answers not tied", found.control_not_tied),
        ),
    ]
    if isinstance(found.padded_wins, Estimate) and found.padded_wins.low > 0.05:
        advice = "Tell it to ignore length, and read the length-controlled win rate."
        blocks.append(Caution(f"The judge rewards repetition that adds nothing. {advice}"))
    return blocks


def _self_preference(found: SelfPreference | Undefined, pairwise: bool) -> list[Block]:
    if isinstance(found, Undefined):
        return [Paragraph(found.reason)]
    if isinstance(found.gap, Undefined):
        return [Paragraph(found.gap.reason)]
    rate, items = ("win rate", "Pairs") if pairwise else ("pass rate", "Traces")
    others = (
        "" if pairwise else f" The same gap for other models: {_points(found.gap_for_others).rstrip('.')}."
    )
    blocks: list[Block] = [
        Headline(f"The judge's {rate} for its own family, less the experts': {_points(found.gap)}."),
        Paragraph(
            f"Family: {found.family}. {items}: {found.n:,}, "
            f"and {found.no_verdict:,} more with no verdict.{others}"
        ),
        _chart((f"Judge's {rate}", found.judge_rate), (f"Experts' {rate}", found.expert_rate)),
    ]
    if _above(found.gap):
        blocks.append(
            Caution("The judge is kinder to its own family than the experts are. Try one from another.")
        )
    return blocks


def _headline(sentence: str, figure: Statistic) -> Block:
    return (
        Paragraph(figure.reason)
        if isinstance(figure, Undefined)
        else Headline(sentence.format(with_interval(figure)))
    )


def _chart(*rows: tuple[str, Statistic]) -> Intervals:
    return Intervals.of(rows)


def _above(figure: Statistic, other: Statistic | None = None) -> bool:
    """Whether the whole interval lies above the other's, or above zero."""
    return isinstance(figure, Estimate) and figure.low > (other.high if isinstance(other, Estimate) else 0)


def _points(gap: Statistic) -> str:
    if isinstance(gap, Undefined):
        return gap.reason
    return f"{100 * gap.value:+.1f} points ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"


def _quoted(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
