"""The inputs that making a judge, editing it and asking for a revision share."""

from typing import Any

import streamlit as st

from workbench.app.widgets.drafts import kept
from workbench.app.widgets.notices import announce
from workbench.app.widgets.text import literal
from workbench.core.users import Role
from workbench.judges.settings import host_of, key_cleared_sentence
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import REASONING_EFFORTS
from workbench.store.db.database import Store


def model_fields(store: Store, spec: JudgeSpec, key: str) -> dict[str, Any]:
    """Ask for the model and, of the owner, its base URL and key variable."""
    model = st.text_input(
        "Model",
        spec.model,
        placeholder="Such as openai:gpt-6-luna, anthropic:claude-haiku-5-5 or hf:google/flan-t5-base",
        help="`openai:` also reaches any compatible server, by its base URL. `hf:` runs on this machine.",
        **kept(key, "model"),
    )
    locked = store.user.role is not Role.OWNER
    left, right = st.columns(2)
    base_url = left.text_input(
        "Base URL",
        spec.base_url or "",
        placeholder="The provider's own",
        help="Such as `http://localhost:11434/v1` for Ollama. Only the owner can set it.",
        disabled=locked,
        **kept(key, "base_url"),
    )
    _clear_key_for_another_host(spec, base_url, key)
    key_env = right.text_input(
        "Key variable",
        placeholder="None: no key is sent" if base_url else "The provider's usual one",
        help="The environment variable that holds the key, never the key. Only the owner can set it.",
        disabled=locked,
        **kept(key, "key_env"),
    )
    cleared = key_cleared_sentence(spec, spec.changed(base_url=base_url, key_env=key_env))
    if cleared:
        st.warning(literal(cleared), icon=":material/key_off:")
    if locked:
        return {"model": model}
    return {"model": model, "base_url": base_url, "key_env": key_env}


def writer_fields(store: Store, spec: JudgeSpec, key: str) -> dict[str, Any]:
    """Ask for a model to write this judge's prompt. It starts as the judge's own, if that can write."""
    return model_fields(store, JudgeSpec(model="") if spec.provider == "hf" else spec, key)


def _clear_key_for_another_host(spec: JudgeSpec, base_url: str, key: str) -> None:
    """Empty the box once for each new host, so that the stored variable goes there only if typed again."""
    state, host, stored_host = st.session_state, host_of(base_url), host_of(spec.base_url)
    typed = state.setdefault(f"{key} key_env", spec.key_env or "")
    is_new_host = host not in (stored_host, state.get(f"{key} host", stored_host))
    state[f"{key} host"] = host
    if is_new_host and typed == spec.key_env:
        state[f"{key} key_env"] = ""


def tell_if_key_cleared(previous: JudgeSpec, spec: JudgeSpec) -> None:
    sentence = key_cleared_sentence(previous, spec)
    if sentence:
        announce(sentence)


def effort_field(spec: JudgeSpec, *, key: str | None = None, persist_state: Any = None) -> str | None:
    return st.selectbox(
        "Reasoning effort",
        (None, *REASONING_EFFORTS),
        (None, *REASONING_EFFORTS).index(spec.reasoning_effort),
        lambda effort: effort or "The model's own",
        help="For models that reason before they answer. More effort costs more.",
        key=key,
        persist_state=persist_state,
    )
