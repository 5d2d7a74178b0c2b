"""The changes to a model judge that tuning tries."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from workbench.core.traces import Trace
from workbench.judges.kinds import judge_for
from workbench.judges.short_questions import asking
from workbench.judges.spec import Example, JudgeSpec
from workbench.judges.thresholds import without_threshold
from workbench.prompts.parts import PARTS, parts_in
from workbench.prompts.phrasings import (
    ADVICE,
    QUESTIONS,
    split_advice,
    with_advice,
    without_references,
)
from workbench.prompts.templates import DEFAULT_TEMPLATES

_BARE_QUESTIONS = 2  # also tried without the parts, with which no trace may fit a small model


class Candidate(NamedTuple):
    name: str
    spec: JudgeSpec


def parts_held(traces: Sequence[Trace]) -> list[str]:
    """Which of PARTS, and "references", any of the traces has."""
    return [part for part in ("references", *PARTS) if any(getattr(trace, part) for trace in traces)]


def phrasings(spec: JudgeSpec, held: Collection[str]) -> list[Candidate]:
    """Other ways to ask the judge's model, the likeliest first. `held` are the parts that the traces have."""
    if spec.provider == "anthropic":  # it gives no probabilities
        return _critiques(spec)
    questions = _questions(spec, held)
    if spec.provider == "hf":  # small local models write no usable critique
        return questions
    if spec.answers == "verdict":
        return _critiques(spec) + questions[:3]
    return questions + _critiques(spec)[:3]


def variations(
    leader: Candidate, held: Collection[str], example_sets: Iterable[Sequence[Example]]
) -> list[Candidate]:
    """The same phrasing with other examples, or with one part of the traces more or less."""
    spec, changed = leader.spec, {}
    shown_names = judge_for(spec).shown_names
    if shown_names is None:
        return []
    if "examples" in shown_names:
        for examples in example_sets:
            changed[f"{len(examples) or 'no'} examples"] = spec.changed(examples=examples)
    shown = set(parts_in(spec.template))
    for part in filter(held.__contains__, PARTS):
        word = "without" if part in shown else "with"
        changed[f"{word} {PARTS[part].lower()}"] = _showing(spec, shown ^ {part})
    if "references" in held:
        changed["without references"] = spec.changed(template=without_references(spec.template))
    return distinct([leader, *(Candidate(f"{leader.name} ({how})", new) for how, new in changed.items())])[1:]


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Keep the first of those that put the same prompts."""
    by_prompts: dict[str, Candidate] = {}
    for candidate in candidates:
        by_prompts.setdefault(prompts_key(candidate.spec), candidate)
    return list(by_prompts.values())


def prompts_key(spec: JudgeSpec) -> str:
    """The same for judges that differ only in their threshold, and so read the same replies."""
    return without_threshold(spec).fingerprint


def _questions(spec: JudgeSpec, held: Collection[str]) -> list[Candidate]:
    blank = spec.changed(threshold=0.5, examples=())
    fitting = [question for question in QUESTIONS if not question.needs or question.needs in held]
    candidates = [Candidate(question.name, asking(blank, question, PARTS)) for question in fitting]
    if spec.provider == "hf" and any(part in held for part in PARTS):
        bare = fitting[:_BARE_QUESTIONS]
        candidates += [
            Candidate(f"{question.name} (shown less)", asking(blank, question, ())) for question in bare
        ]
    return distinct(candidates)


def _critiques(spec: JudgeSpec) -> list[Candidate]:
    default = spec.changed(
        answers="verdict",
        template=DEFAULT_TEMPLATES[spec.scope].template_for("verdict"),
        pass_label="Pass",
        fail_label="Fail",
        threshold=0.5,
    )
    base = spec if spec.answers == "verdict" else default
    template, _ = split_advice(base.template)
    advised = [
        Candidate(name, base.changed(template=with_advice(template, text))) for name, text in ADVICE.items()
    ]
    return [Candidate("The default critique", default), *advised]


def _showing(spec: JudgeSpec, parts: Collection[str]) -> JudgeSpec:
    template, advice = split_advice(spec.template)
    template = DEFAULT_TEMPLATES[spec.scope].template_for(spec.answers, template, parts)
    return spec.changed(template=with_advice(template, advice))
