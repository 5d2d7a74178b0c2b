"""Which family of models a name belongs to."""

import re

_FAMILIES = {
    "gpt": r"(?:chat)?gpt|o\d|davinci",
    "claude": r"claude|opus|sonnet|haiku",
    "gemini": r"gemini|gemma|bard|palm",
    "llama": r"(?:code)?llama",
    "mistral": r"mistral|mixtral|ministral|codestral",
    "qwen": r"qwen|qwq",
    "deepseek": r"deepseek",
    "t5": r"t5",
}
_KNOWN = re.compile("|".join(rf"(?<![a-z])(?P<{name}>{names})(?![a-z])" for name, names in _FAMILIES.items()))
_PROVIDER = re.compile(r"^(?:openai|anthropic|hf|azure|ollama|recorded):")


def family_of(model: str) -> str:
    """`openai:gpt-4o` and `o3-mini` are "gpt". An unknown model's family is the first word of its name."""
    name = _PROVIDER.sub("", model.strip().lower()).rstrip("/").rpartition("/")[2]
    known = _KNOWN.search(name)
    if known:
        return known.lastgroup or ""
    word = re.search(r"[^\W\d_]+", name)
    return word[0] if word else name
