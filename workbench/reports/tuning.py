"""What tuning found, as a record and in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.calibration.confusion import Confusion
from workbench.core.estimate import Estimate
from workbench.core.labels import Scope
from workbench.core.plain import counted
from workbench.models.prices import dollars
from workbench.reports.dev_figures import rates_table
from workbench.reports.document import Block, Caution, Headline, Paragraph, Section, Table, Verbatim
from workbench.reports.runs import estimate_sentence

HOW_TO_RESUME = "The replies so far are kept, so tuning again goes on from here."


@dataclass(frozen=True, slots=True)
class TuningPlan:
    candidates: int  # at most
    choosing: int  # dev traces
    checking: int
    calls: int  # at most, retries aside; fewer where replies are stored
    cost: float | None  # a guess in dollars; None where the price is unknown
    max_cost: float | None  # the spending cap in force, which may be the default
    is_reduced: bool  # to fit a cap
    whole_cost: float | None  # the same guess, for the search that no cap reduces
    revisions: int = 0  # among the candidates: how often a model is asked to write rules
    why_no_revisions: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    """One candidate's score in one round. It helped to choose, so it flatters."""

    candidate: str
    traces: int
    score: float  # TPR + TNR
    calls: int  # of the whole search so far


@dataclass(frozen=True, slots=True)
class Check:
    """The best candidate against the judge as it was, on dev traces that played no part in the choice."""

    candidate: str
    old: Confusion
    new: Confusion
    gain: Estimate  # in TPR + TNR, where no verdict counts as wrong


@dataclass(frozen=True, slots=True)
class Reflection:
    """What came of asking a model to write rules for the judge."""

    asked: int = 0
    kept: int = 0  # revisions that did better on train than the prompt that they revised
    remarks: Sequence[str] = ()  # why an attempt gave no revision
    skipped: str = ""  # why no model was to be asked


@dataclass(frozen=True, slots=True)
class Tuning:
    judge: str
    scope: Scope
    old_version: int
    version: int  # the judge's version now, which is the old one unless it `improved`
    fingerprint: str
    candidates: int = 0  # tried
    calls: int = 0  # that the search needed, those answered by stored replies included
    new_calls: int = 0  # sent by this run, which is what the cap counts
    exhaustive_calls: int = 0  # that trying each of the candidates on all of dev would take
    cost: float | None = 0.0  # of this run, in dollars; None where unknown
    steps: Sequence[Step] = ()
    reflection: Reflection = Reflection()
    why_no_probabilities: str = ""  # where the short questions were dropped for want of them
    check: Check | None = None  # None until a candidate has beaten the judge on the choosing half
    diff: str = ""  # from the old version to that candidate
    improved: bool = False
    released: int | None = None  # the version that stays released beside the improved one
    stopped: str | None = None  # why the search ended early


def plan_sentence(plan: TuningPlan) -> str:
    sentences = [
        f"Tuning tries up to {plan.candidates:,} candidates on {plan.choosing:,} dev traces, "
        f"and checks the best on {plan.checking:,} others.",
        _revisions_sentence(plan),
        f"It needs at most {counted(plan.calls, 'call')}, and fewer where replies are stored.",
        estimate_sentence(plan.cost),
    ]
    if plan.cost and plan.max_cost is not None:
        sentences.append(f"It spends at most {dollars(plan.max_cost)}, unless you set another cap.")
    if plan.is_reduced:
        sentences.append("The search is smaller than usual, to fit the cap.")
    if plan.is_reduced and plan.whole_cost:
        sentences.append(f"The whole one would cost about {dollars(plan.whole_cost)}.")
    return " ".join(filter(None, sentences))


def _revisions_sentence(plan: TuningPlan) -> str:
    if plan.revisions:
        return (
            f"A model writes up to {counted(plan.revisions, 'revision')} of the prompt, from its mistakes on "
            "train."
        )
    return plan.why_no_revisions and f"No model revises the prompt. {plan.why_no_revisions}"


def tuning_sections(tuning: Tuning) -> list[Section]:
    sections = [Section("", outcome_blocks(tuning))]
    if tuning.improved:
        sections.append(Section("What changed", [Verbatim(tuning.diff)]))
    if tuning.steps:
        sections.append(Section("Candidates", candidate_blocks(tuning)))
    return sections


def outcome_blocks(tuning: Tuning) -> list[Block]:
    old, check = f"Version {tuning.old_version}", tuning.check
    if tuning.stopped:
        why = Caution(f"Tuning stopped early, and left the judge as it was. {tuning.stopped}")
        return [why, Paragraph(HOW_TO_RESUME), _spending(tuning)]
    if check is None:
        return [Headline(f"{old} stays: no candidate did better."), _spending(tuning)]
    gain = check.gain
    measured = (
        f"On {counted(gain.n, 'dev trace')} that played no part in choosing it, TPR + TNR changed by "
        f"{gain.value:+.2f} (95% interval {gain.low:+.2f} to {gain.high:+.2f})."
    )
    if check.old.no_verdict or check.new.no_verdict:
        measured += " A trace with no verdict counts as wrong in that."
    if tuning.improved:
        new = f"Version {tuning.version}"
        headline = f"{new} is clearly better than version {tuning.old_version}, and is now the current one."
        advice = (
            "Its results on all of dev are a little flattered, as half of dev chose it. Validate it next."
        )
        if tuning.released not in (None, tuning.version):
            advice += f" It is a draft: batches and gates use version {tuning.released} until you release it."
    else:
        new, headline = "Best candidate", f"{old} stays: no candidate was clearly better."
        advice = "More dev labels could show a smaller gain. A stronger model may make a larger one."
    return [
        Headline(headline),
        Paragraph(f"The best candidate was “{check.candidate}”. {measured}"),
        rates_table("On those traces", [(old, check.old), (new, check.new)], tuning.scope),
        Paragraph(advice),
        _spending(tuning),
    ]


def candidate_blocks(tuning: Tuning) -> list[Block]:
    last_steps = {step.candidate: step for step in tuning.steps}
    ranked = sorted(last_steps.values(), key=lambda step: (-step.traces, -step.score))
    rows = [(step.candidate, f"{step.traces:,}", f"{step.score:.2f}") for step in ranked]
    blocks: list[Block] = [
        Paragraph(
            "TPR + TNR is 1 for guessing and 2 for agreeing with every label. These scores made the choice, "
            "each at its best threshold, so they run high. Weak candidates were dropped after few traces."
        ),
        Table(("Candidate", "Traces", "TPR + TNR"), rows),
    ]
    if tuning.why_no_probabilities:
        blocks.append(Paragraph(f"The short Yes/No questions were left out. {tuning.why_no_probabilities}"))
    return blocks + _reflection_blocks(tuning.reflection)


def _reflection_blocks(reflection: Reflection) -> list[Block]:
    sentences = list(reflection.remarks)
    if reflection.skipped:
        sentences.append(f"No model revised the prompt. {reflection.skipped}")
    if reflection.asked:
        asked = f"A model was asked for {counted(reflection.asked, 'revision')} of the prompt"
        sentences.insert(0, f"{asked}, and {reflection.kept or 'none'} did better on train.")
    return [Paragraph(" ".join(sentences))] if sentences else []


def _spending(tuning: Tuning) -> Paragraph:
    cost = "an unknown cost" if tuning.cost is None else f"a cost of {dollars(tuning.cost)}"
    sent = f"This run sent {counted(tuning.new_calls, 'call')}, at {cost}."
    if tuning.stopped:
        return Paragraph(sent)
    return Paragraph(
        f"{counted(tuning.candidates, 'candidate')} took {counted(tuning.calls, 'call')}, where trying each "
        f"on all of dev would take {tuning.exhaustive_calls:,}. {sent}"
    )
