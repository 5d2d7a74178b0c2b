"""A model judge's template, examples and settings, beside the exact prompt that they make."""

from typing import Any

import streamlit as st

from workbench.app.pages.judges.fields import effort_field, model_fields
from workbench.app.widgets.drafts import kept
from workbench.app.widgets.numbers import number_box, optional_number_box
from workbench.app.widgets.text import user_errors
from workbench.core.labels import Mode, Scope
from workbench.judges.spec import Example, JudgeSpec
from workbench.prompts.examples import pick_examples
from workbench.prompts.parts import PARTS, parts_in
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.data.listing import list_modes
from workbench.workflows.judges.editing import draft_judge
from workbench.workflows.judges.examples import USUAL_EXAMPLES, train_traces
from workbench.workflows.judges.previews import prompt_of, traces_to_preview

_HEIGHT = 460
_NAMES = (
    "A Jinja template. It can use `definition`, `exclusions`, `examples`, `steps`, `lead_up`, `question`, "
    "`answer`, `closing`, `reference`, `history`, `system`, `context`, `tools` and `metadata`. Left empty, "
    "it is the default."
)


def fields(store: Store, version: Version, key: str) -> dict[str, Any]:
    """Draw the inputs, and return them as arguments of `add_judge`."""
    spec = JudgeSpec.of(version.spec)
    mode = next(mode for mode in list_modes(store) if mode.name == version.mode)
    left, right = st.columns(2)
    with left:
        changes = _template(spec, key)
    changes |= _examples(store, mode, spec, key) | _wording(mode, spec, key)
    with st.expander("Model and settings"):
        changes |= model_fields(store, spec, key) | _settings(spec, key)
    with right, user_errors():
        shown = st.container()
        traces = {trace.id: trace for trace in traces_to_preview(store, mode.name)}
        trace = traces[st.selectbox("Preview with the trace", traces)]
        with shown, user_errors():
            st.markdown(":small[The exact prompt]")
            settings_only = {name: value for name, value in changes.items() if name != "model"}
            _, draft = draft_judge(store, version.judge, None, changes.get("model"), settings_only)
            st.code(prompt_of(draft, trace), language=None, wrap_lines=True, height=_HEIGHT - 12)
    return changes


def _template(spec: JudgeSpec, key: str) -> dict[str, Any]:
    text_key, parts_key = f"{key} template", f"{key} parts"

    def apply_parts() -> None:
        _refit_template(spec, key, st.session_state[parts_key])

    st.session_state.setdefault(text_key, spec.template)
    template = st.text_area("Template", height=_HEIGHT + 28, help=_NAMES, **kept(key, "template"))
    if spec.scope is Scope.CONVERSATION:
        return {"template": template}
    st.session_state[parts_key] = parts_in(template)
    st.pills(
        "Also show the judge",
        PARTS,
        selection_mode="multi",
        wrap=True,
        format_func=PARTS.__getitem__,
        key=parts_key,
        on_change=apply_parts,
        help="Leaving out what the decision does not need makes calls cheaper. A reference is always shown.",
    )
    return {"template": template}


def _refit_template(spec: JudgeSpec, key: str, parts: list[str] | None = None) -> None:
    """Bring the typed template in line with the chosen parts and way of answering."""
    by_probability = st.session_state.get(f"{key} answers", spec.answers == "probability")
    answers = "probability" if by_probability else "verdict"
    typed = st.session_state[f"{key} template"]
    st.session_state[f"{key} template"] = DEFAULT_TEMPLATES[spec.scope].template_for(answers, typed, parts)


def _examples(store: Store, mode: Mode, spec: JudgeSpec, key: str) -> dict[str, Any]:
    train = train_traces(store, mode.name)
    options = {example.trace_id: example for example in (*spec.examples, *map(Example.of, train))}
    current, state_key = [example.trace_id for example in spec.examples], f"{key} examples"

    def title(trace_id: str) -> str:
        example = options[trace_id]
        answer = example.answer or "(no final answer)"
        return f"{example.verdict.value.title()} · {trace_id} · {example.question[:60]} → {answer[:90]}"

    def pick() -> None:
        count = max(len(st.session_state[state_key]), USUAL_EXAMPLES)
        st.session_state[state_key] = [item.trace.id for item in pick_examples(train, count)]

    st.session_state.setdefault(state_key, current)
    choice, button = st.columns([5, 1], vertical_alignment="bottom")
    chosen = choice.multiselect(
        "Examples from train",
        options,
        format_func=title,
        wrap=True,
        placeholder="None. A few clear ones of both classes help the judge.",
        **kept(key, "examples"),
    )
    button.button("Pick for me", on_click=pick, disabled=not train, width="stretch")
    relabelled = any(options[example.trace_id].verdict is not example.verdict for example in spec.examples)
    if relabelled:
        st.warning("The experts have changed the label of an example. Save to take up the new label.")
    return {"examples": chosen} if relabelled or chosen != current else {}


def _wording(mode: Mode, spec: JudgeSpec, key: str) -> dict[str, Any]:
    criteria = mode.criteria
    if (criteria.definition, criteria.exclusions) == (spec.definition, spec.exclusions):
        return {}
    hint = "Any other change to the prompt takes it up too."
    if st.checkbox("Take up the new wording of the definition", help=hint, **kept(key, "wording")):
        return {"wording": criteria.version}
    return {}


def _settings(spec: JudgeSpec, key: str) -> dict[str, Any]:
    left, right = st.columns(2)
    settings: dict[str, Any] = {}
    with left:
        settings["temperature"] = optional_number_box(
            "Temperature",
            0.0,
            2.0,
            spec.temperature,
            step=0.1,
            placeholder="The model's own",
            **kept(key, "temperature"),
        )
    with right:
        settings["max_tokens"] = number_box(
            "Longest reply, in tokens", 1, None, spec.max_tokens, step=256, **kept(key, "max_tokens")
        )
    settings["reasoning_effort"] = effort_field(spec, **kept(key, "effort"))
    by_probability = st.toggle(
        "Answer by probability",
        spec.answers == "probability",
        help="Reads the probabilities of two one-word answers, with no critique. Fit a threshold on dev.",
        on_change=_refit_template,
        args=(spec, key),
        **kept(key, "answers"),
    )
    if by_probability != (spec.answers == "probability"):
        settings["answers"] = "probability" if by_probability else "verdict"
    if by_probability:
        left, right = st.columns(2)
        settings["pass_label"] = left.text_input(
            "The word for Pass", spec.pass_label, **kept(key, "pass_label")
        )
        settings["fail_label"] = right.text_input(
            "The word for Fail", spec.fail_label, **kept(key, "fail_label")
        )
    allowed = st.checkbox(
        "Let this model judge its own answers",
        spec.allow_self_judging,
        help="A model tends to favour its own answers. Reports state that this was allowed.",
        **kept(key, "self_judging"),
    )
    return settings | {"allow_self_judging": allowed}
