"""Finds the text of a trace in a prompt. A judge that has read a trace cannot be measured on it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from workbench.core.text import words_of
from workbench.core.traces import Trace

MIN_LENGTH = 25  # characters; shorter texts, such as "Yes" or "1990", turn up by chance
EXCERPT_WORDS = 10


def said_in(trace: Trace) -> list[str]:
    """Every message and reference, less what is the product's own: system messages and tools' names."""
    messages = (message for message in trace.messages if message.role != "system")
    said = [text.partition("(")[2] if role == "tool_call" else text for role, text in messages]
    return [*said, *trace.references]


def leak_finder(prompt: str, free_texts: Iterable[str]) -> Callable[[Trace], str | None]:
    """A function that returns the words of a trace which the prompt holds, ignoring case and punctuation.

    Words that are also in `free_texts`, such as a policy that answers quote, belong to no one trace.
    """
    words = words_of(prompt)
    whole, excerpts = _spaced(words), set(_excerpts(words))
    free = cache(lambda: "|".join(_spaced(words_of(text)) for text in set(free_texts)))

    def find(trace: Trace) -> str | None:
        for said in map(words_of, said_in(trace)):
            text = _spaced(said)
            if len(text.strip()) >= MIN_LENGTH and text in whole and text not in free():
                return text.strip()
            for excerpt in _excerpts(said):
                if excerpt in excerpts and _spaced(excerpt) not in free():
                    return " ".join(excerpt)
        return None

    return find


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def _excerpts(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(EXCERPT_WORDS)), strict=False)
