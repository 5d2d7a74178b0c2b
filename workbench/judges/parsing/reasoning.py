"""Drops the thinking that a model writes before it answers."""

import re

from workbench.judges.parsing.objects import State
from workbench.judges.parsing.prose import Prose, Spans
from workbench.judges.parsing.sought import pattern

_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|scratch_?pad|inner_monologue)"
_OPENS = (
    rf"<\|?{_THOUGHT}(?:\|| [^<>\n]{{1,80}})?>|\[{_THOUGHT}\]|◁{_THOUGHT}▷"
    rf"|<\|(?:begin_of|start)_{_THOUGHT}\|>|<\|channel\|?>(?:analysis|thought)"
)
_CLOSES = (
    rf"<\|?/{_THOUGHT}\|?>|\[/{_THOUGHT}\]|◁/{_THOUGHT}▷|<\|end(?:_of)?_{_THOUGHT}\|>"
    r"|<\|channel\|>final[^\n]{0,40}?<\|message\|>|<channel\|>"
)
_MARKER = pattern(rf"(?=[<\[◁])(?:(?P<opens>{_OPENS})|{_CLOSES})")
_NAMED_IN_A_SENTENCE = re.compile(r"(?<=\w )\S+(?: [a-z]|[.,])")  # as in "It leaks a <think> tag"


def without_reasoning(reply: str) -> str | None:
    """The reply without the model's thinking, or None if that never ends. Quoted markers do not count."""
    text = reply.replace("\r\n", "\n").lstrip("\ufeff").strip()
    if not any(bracket in text for bracket in "<[◁") or not _MARKER.search(text):
        return text
    prose = Prose(text)
    strings = Spans((item.start, item.end) for item in prose.objects if item.state is State.VALID)
    kept: list[str] = []
    position, is_thinking = 0, False
    for marker in _MARKER.finditer(text):
        if marker.start() in strings:
            continue
        if is_thinking:
            position, is_thinking = marker.end(), bool(marker["opens"])
        elif marker.start() in prose.quotations or _is_named(text, marker):
            continue
        elif marker["opens"]:
            kept.append(text[position : marker.start()])
            is_thinking = True
        else:  # the prompt opened the block, so all before this is thinking
            kept, position = [], marker.end()
    if is_thinking:
        return None
    return "\n".join([*kept, text[position:]]).strip()


def _is_named(text: str, marker: re.Match[str]) -> bool:
    return bool(_NAMED_IN_A_SENTENCE.match(text, marker.start(), marker.end() + 2))
