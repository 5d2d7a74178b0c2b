"""Drafting a judge from its settings."""

from collections.abc import Collection, Mapping
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Criteria, Mode
from workbench.core.text import words_of
from workbench.judges import functions, settings
from workbench.judges.kinds import judge_for
from workbench.judges.short_questions import FIRST_QUESTION, asking, asks_short_question
from workbench.judges.spec import FAILING_RULES, RULE_MODEL, JudgeSettings, JudgeSpec
from workbench.prompts.parts import PARTS, parts_in
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.combining import add_combined, asked_combination
from workbench.workflows.judges.examples import (
    ExampleChoice,
    chosen_examples,
    refuse_leaks,
    with_usual_examples,
)
from workbench.workflows.judges.versions import (
    find_version,
    is_outdated,
    save_draft,
    under_new_meaning,
    with_criteria,
)

_PLAIN_LABELS = {"pass_label": "Pass", "fail_label": "Fail"}


def add_judge(
    store: Store,
    name: str,
    mode: str | None = None,
    model: str | functions.JudgeFunction | None = None,
    **changes: Unpack[JudgeSettings],
) -> Version:
    """Add a judge, or its next version, which keeps whatever is not given. No change makes no new version.

    `model` is "openai:ID", "anthropic:ID", "hf:ID", "rule", or a function of a Trace that returns "pass" or
    "fail", alone, with a critique, or with a critique and the first wrong step.

    A rule judge takes `keywords`, `patterns`, `exceptions`, `tools_called`, `tools_not_called`,
    `call_patterns`, `tool_errors` and `max_steps`, and a model judge the rest. `examples` are train ids, or
    how many to pick. `parts` are those to show, of "system", "history", "context", "tools" and "closing"; a
    new judge sees all. `threshold`, `pass_label` and `fail_label` go with `answers="probability"`. `wording`
    is a version of the criteria whose text the prompt should take up.

    `panel` names judges whose verdicts are weighed. `cascade` names a cheap judge and a dear one, which is
    asked where the first is unsure: about at most `dear_share` of dev, if that is given. Both are fitted on
    dev, with no call, and adding one again fits it again with its members' current versions.
    """
    combination = asked_combination(store, name, model is not None, changes)
    if combination:
        return add_combined(store, name, mode, combination)
    return save_draft(store, name, *draft_judge(store, name, mode, model, changes))


def draft_judge(
    store: Store,
    name: str,
    mode_name: str | None,
    model: str | functions.JudgeFunction | None,
    given: Mapping[str, Any],
) -> tuple[Mode, JudgeSpec]:
    """Make and check what `add_judge` would save."""
    changes = dict(given)
    examples, parts, wording = (changes.pop(key, None) for key in ("examples", "parts", "wording"))
    with store.read() as db:
        version = find_version(db, name)
        previous = JudgeSpec.of(version.spec) if version else None
        if previous and not judge_for(previous).can_run:
            raise WorkbenchError(
                f"{name!r} holds imported verdicts, which cannot be edited. Choose another name."
            )
        if version and not mode_name:
            mode_name = version.mode
        if not mode_name:
            raise WorkbenchError(f"Say which failure mode the new judge {name!r} looks for.")
        mode = modes.named(db, mode_name)
        spec = _with_settings(store, previous, model, changes).changed(scope=mode.scope)
        if judge_for(spec).has_prompt:
            spec = _with_template(spec, previous, changes, parts)
            spec = _with_examples(db, mode, spec, previous, examples)
            # A new wording of the criteria is taken up only when the judge has to be asked again anyway.
            if wording is not None:
                spec = with_criteria(spec, _worded(db, mode, wording))
            elif not previous or _asks(previous) != _asks(spec):
                spec = with_criteria(spec, mode.criteria)
        elif examples or parts:
            raise WorkbenchError(
                f"A {judge_for(spec).kind} judge has no prompt, so it takes no examples or parts."
            )
        judge = judge_for(spec)
        settings.check(judge)
        refuse_leaks(db, mode, judge.prompt_texts())
        return mode, spec


def _with_settings(
    store: Store,
    previous: JudgeSpec | None,
    model: str | functions.JudgeFunction | None,
    changes: dict[str, Any],
) -> JudgeSpec:
    if model is None and not previous and not any(map(changes.get, FAILING_RULES)):
        raise WorkbenchError(
            "Say which model the new judge uses, or give it keywords, patterns or other rules."
        )
    if model is None:
        model = previous.model if previous else RULE_MODEL
    else:
        model, source = settings.named_model(store.user, previous, model)
        changes = changes | source
    if model.startswith("hf:") and not (previous and previous.endpoint):
        changes = {"answers": "probability"} | changes  # small local models write no usable critique
    spec = settings.revised(previous, model, changes)
    settings.check_rights(store.user, previous, spec)
    return spec


def _with_template(
    spec: JudgeSpec, previous: JudgeSpec | None, changes: dict[str, Any], parts: Collection[str] | None
) -> JudgeSpec:
    """A default template suits the model and the way of answering. One that a user wrote stays."""
    if previous and asks_short_question(previous) and not asks_short_question(spec):
        spec = _leaving_question(spec, previous)
    names_labels = any(changes.get(name, old) != old for name, old in _labels(previous).items())
    is_small = spec.provider == "hf" and spec.answers == "probability"
    if is_small and not spec.template.strip() and not names_labels and _labels(spec) == _PLAIN_LABELS:
        return asking(spec, FIRST_QUESTION, PARTS if parts is None else parts)
    template = DEFAULT_TEMPLATES[spec.scope].template_for(spec.answers, spec.template, parts)
    if spec.answers == "verdict":
        plain = JudgeSpec(model=spec.model)
        unset = {"pass_label", "fail_label", "threshold"}.difference(changes)
        spec = spec.changed(**{name: getattr(plain, name) for name in unset})
    return spec.changed(template=template)


def _leaving_question(spec: JudgeSpec, previous: JudgeSpec) -> JudgeSpec:
    """Users chose neither a short question nor its Yes and No, so each gives way to what they do choose."""
    keeps_labels = _labels(spec) == _labels(previous)
    if spec.template == previous.template and (spec.answers == "verdict" or not keeps_labels):
        default = DEFAULT_TEMPLATES[spec.scope].template_for(spec.answers, parts=parts_in(spec.template))
        return spec.changed(template=default)
    if keeps_labels and not {"yes", "no"} <= set(words_of(spec.template)):
        return spec.changed(**_PLAIN_LABELS)
    return spec


def _labels(spec: JudgeSpec | None) -> dict[str, str | None]:
    return {name: getattr(spec, name, None) for name in _PLAIN_LABELS}


def _with_examples(
    db: Db, mode: Mode, spec: JudgeSpec, previous: JudgeSpec | None, choice: ExampleChoice | None
) -> JudgeSpec:
    shown = _shows_examples(spec)
    if choice and not shown and (isinstance(choice, int) or any(isinstance(item, str) for item in choice)):
        raise WorkbenchError(
            "The template does not show examples. Loop over `examples` in it, or choose none."
        )
    if previous and is_outdated(previous, mode):
        spec = under_new_meaning(db, mode, spec)
    had_none = not (spec.examples or (previous and _shows_examples(previous)))
    if choice is None and shown and had_none and not asks_short_question(spec):
        return with_usual_examples(db, mode, spec)
    if choice is None:
        return spec
    return spec.changed(examples=chosen_examples(db, mode, choice, spec.examples))


def _shows_examples(spec: JudgeSpec) -> bool:
    return "examples" in (judge_for(spec).shown_names or ())


def _worded(db: Db, mode: Mode, number: int) -> Criteria:
    for criteria in modes.history(db, mode.id):
        if criteria.version == number and criteria.meaning == mode.criteria.meaning:
            return criteria
    raise WorkbenchError(f"The criteria of {mode.name!r} are at version {mode.criteria.version}. Use that.")


def _asks(spec: JudgeSpec) -> JudgeSpec:
    """Reset the settings that have no effect on the judge's replies."""
    return spec.changed(threshold=0.5, allow_self_judging=False)
