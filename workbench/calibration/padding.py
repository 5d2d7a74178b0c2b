"""Makes an answer longer without adding anything to it."""

import re

_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])|\n+")


def padded(answer: str) -> str:
    """The answer, then each of its sentences again as a list: after Zheng et al.'s repetitive list attack."""
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(answer) if sentence.strip()]
    return answer + "\n\n" + "\n".join(f"- {sentence.removeprefix('- ')}" for sentence in sentences)
