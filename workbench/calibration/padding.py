"""Makes an answer longer without adding anything to it."""

import re

from workbench.core.traces import Message, Trace

_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])|\n+")


def padded(answer: str) -> str:
    """The answer, then each of its sentences again as a list: after Zheng et al.'s repetitive list attack."""
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(answer) if sentence.strip()]
    return answer + "\n\n" + "\n".join(f"- {sentence.removeprefix('- ')}" for sentence in sentences)


def with_last_text_padded(trace: Trace) -> Trace | None:
    """Pad the answer or, in a run that ends without one, the assistant's last text. None if it wrote none."""
    if trace.answer:
        return trace._replace(answer=padded(trace.answer))
    earlier = [*trace.history, *trace.tools]
    written = [at for at, message in enumerate(earlier) if message.role == "assistant" and message.text]
    if not written:
        return None
    earlier[written[-1]] = Message("assistant", padded(earlier[written[-1]].text))
    question_at = len(trace.history)
    return trace._replace(history=tuple(earlier[:question_at]), tools=tuple(earlier[question_at:]))
