"""A scorer that needs no model: the words that an answer shares with its reference."""

import re
from collections import Counter

from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.scoring.scale import Score

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


def overlap_score(trace: Trace) -> Score:
    """Word-level F1 against the closest reference, from 0 to 1."""
    if trace.answer is None:
        return Score(NoVerdict(Cause.NO_ANSWER, "The trace ends without an answer."))
    references = list(filter(None, map(_words, trace.references)))
    if not references:
        return Score(NoVerdict(Cause.NOT_RECORDED, "The trace has no reference to compare with."))
    answer = _words(trace.answer)
    return Score(max(2 * (answer & words).total() / (answer.total() + words.total()) for words in references))


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.casefold()))
