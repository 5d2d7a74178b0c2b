"""Making judges and their versions."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Criteria, Mode
from workbench.core.names import checked_name
from workbench.judges import functions, settings
from workbench.judges.kinds import judge_for
from workbench.judges.kinds.model import verdict_at
from workbench.judges.spec import RULE_MODEL, JudgeSettings, JudgeSpec
from workbench.prompts.templates import template_for, with_parts
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import dev, judge_versions, outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.examples import (
    USUAL_EXAMPLES,
    ExampleChoice,
    chosen_examples,
    refuse_leaks,
    relabelled,
)


def add_judge(
    store: Store,
    name: str,
    mode: str | None = None,
    model: str | functions.JudgeFunction | None = None,
    **changes: Unpack[JudgeSettings],
) -> Version:
    """Add a judge, or its next version, which keeps whatever is not given. No change makes no new version.

    `model` is "openai:ID", "anthropic:ID", "hf:ID", "rule", or a function of a Trace that returns "pass" or
    "fail", alone or with a critique.

    A rule judge takes `keywords`, `patterns` and `exceptions`, and a model judge the rest. `examples` are
    train ids, or how many to pick. `parts` are of "system", "history", "context" and "tools". `threshold`,
    `pass_label` and `fail_label` go with `answers="probability"`. `wording` is a version of the criteria
    whose text the prompt should take up.
    """
    return save_draft(store, name, *draft_judge(store, name, mode, model, changes))


def save_draft(store: Store, name: str, mode: Mode, spec: JudgeSpec) -> Version:
    with store.write() as db:
        previous = _current(db, name)
        version = save_version(db, name, mode, spec, store.user.name)
        if previous and previous.id != version.id:
            _carry_over_dev(db, mode, previous, version)
        return version


def draft_judge(
    store: Store,
    name: str,
    mode_name: str | None,
    model: str | functions.JudgeFunction | None,
    given: Mapping[str, Any],
) -> tuple[Mode, JudgeSpec]:
    """What `add_judge` would save, checked."""
    changes = dict(given)
    examples, parts, wording = (changes.pop(key, None) for key in ("examples", "parts", "wording"))
    with store.read() as db:
        version = _current(db, name)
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
        spec = _with_settings(store, previous, model, changes)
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


def current_version(store: Store, name: str) -> Version:
    with store.read() as db:
        return judge_versions.named(db, name)


def next_version(store: Store, name: str) -> Version:
    """The version that a run would use. It may not be stored yet, and this stores nothing.

    It is the current one, unless that has a prompt and the meaning of its criteria has changed.
    """
    with store.read() as db:
        version = judge_versions.named(db, name)
        mode, spec = modes.named(db, version.mode), JudgeSpec.of(version.spec)
        if not is_outdated(spec, mode):
            return version
        spec = _under_new_meaning(db, mode, _as_last_under(db, name, mode.criteria, spec))
        history = judge_versions.history(db, name)
    unsaved = replace(
        version,
        id=0,
        number=history[-1].number + 1,
        fingerprint=spec.fingerprint,
        spec=spec.model_dump(mode="json"),
    )
    return next((earlier for earlier in history if earlier.fingerprint == spec.fingerprint), unsaved)


def version_to_run(store: Store, name: str) -> Version:
    """`next_version`, stored as the current one."""
    version = next_version(store, name)
    if version == current_version(store, name):
        return version
    with store.write() as db:
        mode = modes.named(db, version.mode)
        return save_version(db, name, mode, JudgeSpec.of(version.spec), store.user.name)


def restore_judge(store: Store, name: str, number: int) -> Version:
    """Go back to an earlier version, with its verdicts and validation. Later versions stay in the history."""
    with store.write() as db:
        version = judge_versions.named(db, name, number)
        mode = modes.named(db, version.mode)
        judge_versions.save(db, name, mode, version.fingerprint, version.spec, store.user.name)
    return version_to_run(store, name)


def save_version(db: Db, name: str, mode: Mode, spec: JudgeSpec, author: str) -> Version:
    previous = _current(db, name)
    if previous and judge_for(previous.spec).can_run != judge_for(spec).can_run:
        raise WorkbenchError(
            f"The name {name!r} is taken by another kind of judge. Imported verdicts are never mixed "
            "with others: choose another name."
        )
    return judge_versions.save(
        db, checked_name(name, "judge"), mode, spec.fingerprint, spec.model_dump(mode="json"), author
    )


def recorded_version(db: Db, name: str, mode: Mode, author: str) -> Version:
    """The judge that holds verdicts imported under this name."""
    return save_version(db, name, mode, JudgeSpec(model=f"recorded:{checked_name(name, 'judge')}"), author)


def is_outdated(spec: JudgeSpec, mode: Mode) -> bool:
    return judge_for(spec).has_prompt and spec.criteria_version != mode.criteria.meaning


def _current(db: Db, name: str) -> Version | None:
    name = checked_name(name, "judge")
    return next((version for version in judge_versions.listed(db) if version.judge == name), None)


def _with_settings(
    store: Store,
    previous: JudgeSpec | None,
    model: str | functions.JudgeFunction | None,
    changes: dict[str, Any],
) -> JudgeSpec:
    if model is None and not previous and not (changes.get("keywords") or changes.get("patterns")):
        raise WorkbenchError("Say which model the new judge uses, or give it keywords or patterns.")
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
    template = spec.template
    if "template" not in changes:
        template = template_for(spec.answers, template, (previous or spec).answers)
    if spec.answers == "verdict":
        plain = JudgeSpec(model=spec.model)
        unset = {"pass_label", "fail_label", "threshold"}.difference(changes)
        spec = spec.changed(**{name: getattr(plain, name) for name in unset})
    return spec.changed(template=template if parts is None else with_parts(template, parts))


def _with_examples(
    db: Db, mode: Mode, spec: JudgeSpec, previous: JudgeSpec | None, choice: ExampleChoice | None
) -> JudgeSpec:
    shown = _shows_examples(spec)
    if choice and not shown and (isinstance(choice, int) or any(isinstance(each, str) for each in choice)):
        raise WorkbenchError(
            "The template does not show examples. Loop over `examples` in it, or choose none."
        )
    if previous and is_outdated(previous, mode):
        spec = _under_new_meaning(db, mode, spec)
    if choice is None and shown and not (spec.examples or (previous and _shows_examples(previous))):
        choice = 2 if spec.provider == "hf" else USUAL_EXAMPLES  # small models read short prompts
    return spec if choice is None else spec.changed(examples=chosen_examples(db, mode, choice, spec.examples))


def _shows_examples(spec: JudgeSpec) -> bool:
    return "examples" in (judge_for(spec).shown_names or ())


def _worded(db: Db, mode: Mode, number: int) -> Criteria:
    for criteria in modes.history(db, mode.id):
        if criteria.version == number and criteria.meaning == mode.criteria.meaning:
            return criteria
    raise WorkbenchError(f"The criteria of {mode.name!r} are at version {mode.criteria.version}. Use that.")


def with_criteria(spec: JudgeSpec, criteria: Criteria) -> JudgeSpec:
    return spec.changed(
        criteria_version=criteria.meaning, definition=criteria.definition, exclusions=criteria.exclusions
    )


def _as_last_under(db: Db, name: str, criteria: Criteria, spec: JudgeSpec) -> JudgeSpec:
    """Criteria that come back bring back the examples that the same judge had under them."""
    wanted = with_criteria(spec, criteria).changed(criteria_version=0, examples=())
    earlier = (JudgeSpec.of(each.spec) for each in reversed(judge_versions.history(db, name)))
    return next((each for each in earlier if each.changed(criteria_version=0, examples=()) == wanted), spec)


def _under_new_meaning(db: Db, mode: Mode, spec: JudgeSpec) -> JudgeSpec:
    return with_criteria(spec, mode.criteria).changed(examples=relabelled(db, mode, spec.examples))


def _asks(spec: JudgeSpec) -> JudgeSpec:
    """The part of a spec that decides its replies."""
    return spec.changed(threshold=0.5, allow_self_judging=False)


def _carry_over_dev(db: Db, mode: Mode, before: Version, version: Version) -> None:
    """A new threshold reads the same replies, so its dev results need no run."""
    old, new = JudgeSpec.of(before.spec), JudgeSpec.of(version.spec)
    if old.changed(threshold=new.threshold) != new:
        return
    judged = {row.key: row.outcome for row in dev.rows(db, mode, before) if row.outcome}
    carried = {}
    for key, trace_id in dev.trace_ids(db, list(judged)).items():
        outcome = judged[key]
        if outcome.fail_probability is not None:
            outcome = replace(outcome, verdict=verdict_at(new.threshold, outcome.fail_probability))
        carried[trace_id] = outcome
    outcomes.save(db, version, carried)
