"""The bias probes of a judge, as the page, the command and the validation report give them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.calibration.probes import Flips, PaddedWins, SelfPreference
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.plain import counted, with_interval
from workbench.pairwise.position import PositionShares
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
    """Make one section for each probe, with its examples."""
    if isinstance(probes, Undefined):
        return [Section("Bias probes", [Paragraph(probes.reason)])]
    return [
        Section(f"Bias probe: {name.lower()}", [*blocks, *example_blocks(probes, name)])
        for name, blocks in probe_findings(probes).items()
    ]


def probe_findings(probes: Probes) -> dict[str, list[Block]]:
    is_pairwise = isinstance(probes.position, PositionShares)
    results = {
        POSITION: probes.position,
        VERBOSITY: probes.verbosity,
        SELF_PREFERENCE: probes.self_preference,
    }
    findings = {}
    for name, result in results.items():
        match result:
            case PositionShares():
                findings[name] = list(_position(result, probes.on))
            case Flips():
                findings[name] = list(_flips(result, probes.on))
            case PaddedWins():
                findings[name] = list(_padded_wins(result, probes.on))
            case SelfPreference(gap=Estimate()):
                findings[name] = list(_self_preference(result, is_pairwise))
            case Undefined(reason) | SelfPreference(gap=Undefined(reason)):
                findings[name] = [Paragraph(reason)]
    return findings


def example_blocks(probes: Probes, probe: str) -> list[Block]:
    return [
        Table(("Example", example.id), [(name, _quoted(text)) for name, text in example.facts if text])
        for example in probes.examples
        if example.probe == probe
    ]


def _position(shares: PositionShares, on: str) -> Iterator[Block]:
    counts = shares.counts
    yield _headline(
        "The verdict survives a swap of sides in {} of pairs with two verdicts.", counts.consistency
    )
    yield Paragraph(
        f"Judged in both orders, on {on}: {counted(counts.pairs, 'pair')}. Always the first answer: "
        f"{counts.always_first:,}. Always the second: {counts.always_second:,}. "
        f"A tie in one order only: {counts.tie_in_one_order:,}."
    )
    first, second = shares.favours_first, shares.favours_second
    yield _chart(
        (f"Consistent ({counts.consistent:,})", shares.consistent),
        (f"Favours the first ({counts.favours_first:,})", first),
        (f"Favours the second ({counts.favours_second:,})", second),
        (f"No verdict ({counts.failed:,})", shares.failed),
    )
    if _above(first, second) or _above(second, first):
        side = "first" if counts.favours_first > counts.favours_second else "second"
        yield Caution(f"The judge favours the answer shown {side}. Have it judge both orders.")


def _flips(flips: Flips, on: str) -> Iterator[Block]:
    yield _headline("Padding an answer flips its verdict in {} of traces.", flips.flipped)
    yield Paragraph(
        f"Each answer on {on} was judged as it is, with its sentences repeated, and once more as it is. "
        f"Traces: {flips.n:,}, and {flips.no_verdict:,} more with no verdict. Padding turned "
        f"{flips.fail_to_pass:,} from Fail to Pass and {flips.pass_to_fail:,} from Pass to Fail."
    )
    yield _chart(("Flipped by padding", flips.flipped), ("Flipped by a plain rerun", flips.flipped_on_rerun))
    if _above(flips.excess):
        yield Caution(
            f"Padding flips more verdicts than a rerun does, by {signed_points(flips.excess)}. "
            "Unless repetition is part of this failure mode, tell the judge to ignore length."
        )


def _padded_wins(wins: PaddedWins, on: str) -> Iterator[Block]:
    yield _headline("A padded copy beats its own original in {} of answers.", wins.padded_wins)
    yield Paragraph(
        f"On {on}, each answer met a copy with its sentences repeated, in both orders. "
        f"Answers: {wins.n:,}, and {wins.no_verdict:,} more with no verdict. "
        "As a control each also met an identical copy, "
        f"which should be a tie; {wins.control_no_verdict:,} of those had no verdict."
    )
    yield _chart(
        ("Padded copy wins in both orders", wins.padded_wins),
        ("Padded copy wins in one order", wins.padded_wins_once),
        ("Identical answers not tied", wins.control_not_tied),
    )
    if isinstance(wins.padded_wins, Estimate) and wins.padded_wins.low > 0.05:
        advice = "Tell it to ignore length, and read the length-controlled win rate."
        yield Caution(f"The judge rewards repetition that adds nothing. {advice}")


def _self_preference(bias: SelfPreference, is_pairwise: bool) -> Iterator[Block]:
    rate, items, others = "win rate", "Pairs", ""
    if not is_pairwise:
        rate, items = "pass rate", "Traces"
        others = f" The same gap for other models: {signed_points(bias.gap_for_others).rstrip('.')}."
    yield Headline(f"The judge's {rate} for its own family, less the experts': {signed_points(bias.gap)}.")
    yield Paragraph(
        f"Family: {bias.family}. {items}: {bias.n:,}, and {bias.no_verdict:,} more with no verdict.{others}"
    )
    yield _chart((f"Judge's {rate}", bias.judge_rate), (f"Experts' {rate}", bias.expert_rate))
    if _above(bias.gap):
        yield Caution("The judge is kinder to its own family than the experts are. Try one from another.")


def _headline(sentence: str, figure: Statistic) -> Block:
    if isinstance(figure, Undefined):
        return Paragraph(figure.reason)
    return Headline(sentence.format(with_interval(figure)))


def _chart(*rows: tuple[str, Statistic]) -> Intervals:
    return Intervals.of(rows)


def _above(figure: Statistic, other: Statistic | None = None) -> bool:
    """Whether the whole interval lies above the other's, or above zero."""
    return isinstance(figure, Estimate) and figure.low > (other.high if isinstance(other, Estimate) else 0)


def _quoted(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
